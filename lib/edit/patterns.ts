import { isRegularFile, type Snapshot } from '../git/snapshot.ts';
import { readableText } from '../system/encoding.ts';
import { globMatcher } from '../system/glob-matcher.ts';

/** A name such as `app/[id]/page.tsx` is a pattern only if there is no such file. */
export function isPattern({ entries }: Pick<Snapshot, 'entries'>, path: string): boolean {
  return !entries.has(path) && /[*?]|\{.*,.*\}|\/$/.test(path);
}

/** The files that match a glob and, with `containing`, hold that text. */
export async function matchFiles(base: Snapshot, glob: string, containing?: string): Promise<string[]> {
  const isMatch = globMatcher(glob);
  const entries = [...base.entries.values()].filter((entry) => isRegularFile(entry) && isMatch(entry.path));
  if (!containing) return entries.map(({ path }) => path);

  const paths: string[] = [];
  for await (const { path, bytes } of base.readMany(entries))
    if (readableText(bytes)?.includes(containing)) paths.push(path);
  return paths;
}
