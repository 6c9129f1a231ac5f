import type { Change } from '../../../contracts/content.ts';
import { openLocal } from '../../git/local.ts';
import type { Mirror } from '../../git/mirror.ts';
import { unlessRefused } from '../../git/run.ts';
import { readableText } from '../../system/encoding.ts';
import { InputError } from '../../system/errors.ts';
import { hasSections } from './sections.ts';

const MOST_FILES = 30;

/**
 * The changed files that have sections, as they are on the base. Saving a revision must be quick,
 * so this never fetches: a worker whose mirror lacks the base gets none.
 */
export async function readBaseTexts(mirror: Mirror, { base, files }: Change): Promise<Map<string, string>> {
  const paths = files
    .filter(({ action }) => action === 'modify' || action === 'rename')
    .map(({ path, from }) => from ?? path)
    .filter(hasSections)
    .slice(0, MOST_FILES);
  const texts = new Map<string, string>();
  if (paths.length === 0) return texts;

  const objects = await openLocal(mirror.path).catch((error) =>
    error instanceof InputError ? undefined : Promise.reject(error),
  );
  for (const path of paths) {
    const bytes = objects && (await unlessRefused(objects.bytes(['cat-file', 'blob', `${base}:${path}`])));
    const text = bytes && readableText(bytes);
    if (text) texts.set(path, text);
  }
  return texts;
}
