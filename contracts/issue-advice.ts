import type { Issue } from './content.ts';

export interface IssueTrait {
  name: 'expectation' | 'error' | 'component';
  isPresent: boolean;
}

const EXPECTATION =
  /\b(should(n't)?|expect(s|ed|ing)?|instead|must|ought|supposed to|want|would like|so that|acceptance criteria)\b/i;
const FAULT =
  /\b(errors?|fail(s|ed|ing|ure)?|crash\w*|exceptions?|throws?|raises?|broken?|bug|wrong|incorrect\w*|panics?)\b|n't work|not work/i;
const ERROR_TEXT =
  /\w(Error|Exception|Warning)\b|Traceback|\b(error|fatal|panic):|\bat \S+ ?\(.*:\d+|```|["“`][^"”`\n]*\s[^"”`\n]{6,}["”`]|\b[45]\d\d\b|\bE[A-Z]{4,}\b/;
const COMPONENT = /`[^`\n]+`|[a-z][A-Z]|\w_\w|\w\(\)|\w\/[a-z]|[a-z]{2}\.[a-z]{1,}\b|\s--\w/;

/**
 * What a description has, of the things that make an issue workable. An error message is asked for
 * only where the text speaks of a fault. It goes by English words and the look of code.
 */
export function traitsOf({ title, description }: Issue): IssueTrait[] {
  // A line's start says enough, and the patterns stay quick on a pasted dump.
  const text = `${title}\n${description}`.replace(/^(.{1000}).+$/gm, '$1');
  const hasError = ERROR_TEXT.test(text);
  return [
    { name: 'expectation', isPresent: EXPECTATION.test(text) },
    ...(hasError || FAULT.test(text) ? [{ name: 'error' as const, isPresent: hasError }] : []),
    { name: 'component', isPresent: COMPONENT.test(text) },
  ];
}
