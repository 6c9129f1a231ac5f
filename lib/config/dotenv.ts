import { diffChars } from 'diff';
import { parse } from 'dotenv';
import { InputError } from '../system/errors.ts';
import { readUserText } from '../system/user-files.ts';
import { environmentSchema } from './env-schema.ts';

const KNOWN = [...Object.keys(environmentSchema.shape), 'HULA_HOME', 'GITHUB_TOKEN'];
const MOST_TYPOS = 2;
/** Variables that `hula.yml` is likely to name. */
const SECRET_NAME = /(KEY|TOKEN|SECRET|URL)$/;

export interface Dotenv {
  values: Record<string, string>;
  /** Such as `.env, line 3`. */
  placeOf(key: string): string | undefined;
}

/** The file may hold other programs' variables, so only a near miss of one of ours is an error. */
export function readDotenv(path: string): Dotenv {
  const text = readUserText(path);
  const values = parse(text);
  const firstWords = text.split('\n').map((line) => /^\s*(?:export\s+)?([\w.-]+)/.exec(line)?.[1]);

  for (const [index, word] of firstWords.entries()) {
    if (word && (KNOWN.includes(word) || SECRET_NAME.test(word)) && /^[“”‘„]/.test(values[word] ?? ''))
      throw new InputError(`${path}, line ${index + 1}: ${word}: has curly quotes. Use straight ones.`);
    const meant =
      word && (KNOWN.includes(word) ? word : KNOWN.find((key) => isNearMiss(word.toUpperCase(), key)));
    if (!word || !meant || (meant === word && word in values)) continue;
    const cause =
      meant === word ? `must be written as ${word}=value` : `is not a setting. Did you mean ${meant}?`;
    throw new InputError(`${path}, line ${index + 1}: ${word}: ${cause}`);
  }
  return {
    values,
    placeOf: (key) =>
      firstWords.includes(key) ? `${path}, line ${firstWords.lastIndexOf(key) + 1}` : undefined,
  };
}

/** GITHUB_TOKEN2 or OPENAI_API_KEY_B is a second variable, not a typo. */
function isNearMiss(word: string, key: string): boolean {
  if (
    Math.abs(word.length - key.length) > MOST_TYPOS ||
    (word.startsWith(key) && /^[_\d]/.test(word.slice(key.length)))
  )
    return false;
  const changes = diffChars(word, key).filter(({ added, removed }) => added || removed);
  return changes.reduce((sum, { value }) => sum + value.length, 0) <= MOST_TYPOS;
}
