import type { Issue } from './content.ts';

export interface IssueTrait {
  name: 'expectation' | 'error' | 'component';
  isPresent: boolean;
}

const EXPECTATION =
  /\b(should(n't)?|expect(s|ed|ing)?|instead|must|ought|supposed to|want|would like|so that|acceptance criteria)\b/i;
const BUG_WORDS =
  /\b(errors?|fail(s|ed|ing|ure)?|crash\w*|exceptions?|throws?|raises?|broken?|bug|wrong|incorrect\w*|panics?)\b|n't work|not work/i;
const ERROR_TEXT =
  /\w(Error|Exception|Warning)\b|Traceback|\b(error|fatal|panic):|\bat \S+ ?\(.*:\d+|```|["“`][^"”`\n]*\s[^"”`\n]{6,}["”`]|\b[45]\d\d\b|\bE[A-Z]{4,}\b/;
const COMPONENT = /`[^`\n]+`|[a-z][A-Z]|\w_\w|\w\(\)|\w\/[a-z]|[a-z]{2}\.[a-z]{1,}\b|\s--\w/;

/**
 * Checks an issue for the traits that make it actionable, using English keywords and code-like patterns. An
 * error message is expected only if the text describes a bug.
 */
export function traitsOf({ title, description }: Issue): IssueTrait[] {
  // Truncate long lines, so that the patterns stay fast on a pasted dump.
  const text = `${title}\n${description}`.replace(/^(.{1000}).+$/gm, '$1');
  const hasError = ERROR_TEXT.test(text);
  return [
    { name: 'expectation', isPresent: EXPECTATION.test(text) },
    ...(hasError || BUG_WORDS.test(text) ? [{ name: 'error' as const, isPresent: hasError }] : []),
    { name: 'component', isPresent: COMPONENT.test(text) },
  ];
}
