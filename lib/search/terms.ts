import { stemmer } from 'stemmer';
import { memoised } from '../system/memo.ts';

const WORD = /[\p{L}\p{M}\p{N}_]+/gu;
const WORD_PART = /\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|\p{N}+|[\p{Lo}\p{Lm}\p{M}]+/gu;
const UNSPACED_SCRIPT =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}\p{Script=Hangul}]/u;
const CYRILLIC_ENDING =
  /(?<=\p{Script=Cyrillic}{3})(ами|ями|ого|его|ому|ов|ев|ах|ях|ой|ей|ый|ий|ая|ые|ых|ом|ем|[аеиоуыьюя])$/u;
const LONGEST_WORD = 80;

const STOP_WORDS = new Set(
  `a an and are as at be but by can do does for from has have i if in is it its no not of on or should so that the
   then there these this to was we were when which will with would you`.split(/\s+/),
);

export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}

/** `parseDates` gives `pars` and `date`. Scripts that join their words give pairs of characters. */
export function partsOf(word: string): string[] {
  if (word.length > LONGEST_WORD && !UNSPACED_SCRIPT.test(word)) return [];

  return (word.normalize('NFKC').match(WORD_PART) ?? []).flatMap((part) => {
    if (!UNSPACED_SCRIPT.test(part)) return [stemOf(part.toLowerCase())];
    return [...part].map((_, at, all) => all.slice(at, at + 2).join(''));
  });
}

const stemOf = memoised((part) => (STOP_WORDS.has(part) ? part : stemmer(part).replace(CYRILLIC_ENDING, '')));

/** The one term that stands for a whole identifier, in any of its spellings. */
function wholeTerm(word: string): string {
  return partsOf(word).join('_');
}

export function isSignificant(term: string): boolean {
  return term.length > 1 && !STOP_WORDS.has(term);
}

/** An identifier's parts, each two neighbours, and the whole. */
export function termsOfWord(word: string): string[] {
  const parts = partsOf(word);
  if (UNSPACED_SCRIPT.test(word)) return parts.filter(isSignificant);

  const pairs = parts.slice(1).map((part, index) => `${parts[index]}_${part}`);
  return [...parts.filter(isSignificant), ...pairs, ...(parts.length > 2 ? [parts.join('_')] : [])];
}

/** The part of a word that a term stands for. */
export function spellingOf(term: string, word: string): string {
  if (UNSPACED_SCRIPT.test(term)) return term;
  const parts = word.match(WORD_PART) ?? [];
  const pairs = parts.slice(1).map((part, index) => `${parts[index]} ${part}`);
  return [word, ...parts, ...pairs].find((text) => wholeTerm(text) === term) ?? word;
}

export function termsOf(text: string): string[] {
  return wordsOf(text).flatMap(termsOfWord);
}

const HASH_BITS = 27;

/** FNV-1a. The index holds these in place of terms, with room beside them for a count. */
export function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return ((hash >>> HASH_BITS) ^ hash) & ((1 << HASH_BITS) - 1);
}

export const hashesOfWord = memoised((word) => termsOfWord(word).map(hashOf));

/** The hash of an identifier as a whole. */
export const wholeHashOf = memoised((word) => hashOf(wholeTerm(word)));

/** Each run of three words, by which a message is known even with values filled into it. */
export function phrasesOf(text: string): number[] {
  const words = wordsOf(text.toLowerCase());
  return words.slice(2).map((word, index) => hashOf(`${words[index]} ${words[index + 1]} ${word}`));
}

const SHORTEST_QUOTED_LINE = 16;

/** The hash that matches a line of code quoted in an issue. Nothing for a line too short to be distinctive. */
export function lineHashOf(line: string): number | undefined {
  const bare = line.replace(/\s+/g, '');
  return bare.length < SHORTEST_QUOTED_LINE ? undefined : hashOf(bare);
}
