import { z } from 'zod';
import type { Issue } from '../../contracts/content.ts';
import { oneLine } from '../../contracts/wording.ts';
import { InputError } from '../../lib/system/errors.ts';
import { readUserText } from '../../lib/system/user-files.ts';
import { parseYaml } from '../../lib/system/yaml.ts';

const FRONT_MATTER = /^(\s*---[ \t]*\n(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/;
const COMMENTS = /^(?:\s*<!--.*?-->)*\s*/s;
/** What an issue template puts in `title` for the author to complete, such as `[BUG]` or `fix:`. */
const TITLE_PREFIX = /^(\[[^\]]*\]|\S+:)?[\s:-]*$/;

const frontMatterSchema = z.object({ title: z.union([z.string(), z.number()]).nullish() });

/**
 * The title is the front matter's, or else the first line below any front matter and comments.
 * Everything else, those included, is the description.
 */
export function readIssueFile(path: string): Omit<Issue, 'key'> {
  const text = readUserText(path).trimEnd();
  if (text === '')
    throw new InputError(`${path}: is empty. Its first line is the title, and the rest the description.`);
  const errorAt = (offset: number, cause: string): InputError =>
    new InputError(`${path}, line ${text.slice(0, offset).split('\n').length}: ${cause}`);

  const [frontMatter = '', yaml = ''] = FRONT_MATTER.exec(text) ?? [];
  const stated = oneLine(String(parseYaml(yaml, frontMatterSchema, path).title ?? ''));
  if (!TITLE_PREFIX.test(stated)) return { title: stated, description: text.trimStart() };

  const start = frontMatter.length + (COMMENTS.exec(text.slice(frontMatter.length))?.[0].length ?? 0);
  const [line = '', ...rest] = text.slice(start).split('\n');
  if (line.trim() === '---' && !frontMatter) throw errorAt(start, 'the front matter is not closed with ---.');
  if (line.startsWith('<!--')) throw errorAt(start, 'the comment is not closed with -->.');
  if (line === '') throw new InputError(`${path}: has no title. Put it on the first line.`);

  const parts = [text.slice(0, start).trim(), rest.join('\n').replace(/^\s*\n/, '')];
  return { title: oneLine(line.replace(/^#+\s+/, '')), description: parts.filter(Boolean).join('\n\n') };
}
