const WORD = /[\p{L}\p{N}_]+/gu;
const WORD_PART = /\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{N}+|[\p{Lo}\p{Lm}]+/gu;
const UNSPACED_SCRIPT = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/u;
const LONGEST_WORD = 80;

const STOP_WORDS = new Set(
  `a an and are as at be but by can do does for from has have i if in is it its no not of on or should so that the
   then there these this to was we were when which will with would you`.split(/\s+/),
);

export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}

/** `parseDate` gives `parse`, `date` and `parsedate`. Scripts written without spaces give pairs of characters. */
export function termsOfWord(word: string): string[] {
  if (word.length > LONGEST_WORD && !UNSPACED_SCRIPT.test(word)) return [];

  const parts = (word.match(WORD_PART) ?? []).flatMap((part) =>
    UNSPACED_SCRIPT.test(part)
      ? [...part].map((_, at, all) => all.slice(at, at + 2).join(''))
      : [part.toLowerCase()],
  );
  const terms = parts.length > 1 ? [...parts, word.toLowerCase().replaceAll('_', '')] : parts;
  return terms.filter((term) => term.length > 1 && !STOP_WORDS.has(term));
}

export function termsOf(text: string): string[] {
  return wordsOf(text).flatMap(termsOfWord);
}
