const COMMENT = /^(?:#+|\/\/+|\{?\/\*+|\*|--|<!--|;+|%+)\s*(.*?)\s*(?:\*\/\}?|-->)?$/;
const ELLIPSIS = /^[[(]?(\.{3}|…)|(\.{3}|…)[\])]?$/;
const CODE =
  '(code|file|function|method|class|implementation|logic|body|content|import|test|line|definition)(e?s)?';

const OMISSION = [
  new RegExp(`^(the )?(rest|remainder)( of (the |your |this )?(\\w+ ){0,2}${CODE}\\b.{0,40})?$`),
  new RegExp(
    `^(keep )?(the |your )?(existing|original|previous|remaining|unchanged) (\\w+ )?${CODE}( (goes )?here)?$`,
  ),
  new RegExp(
    `^(all |the )?(rest|everything else|(other|existing|remaining|previous) (\\w+ )?${CODE}|${CODE})` +
      ' ((is|are|remains?|stays?) )?(unchanged|omitted|the same|as before)\\b',
  ),
  /^(unchanged|same as before|omitted for brevity)$/,
];

/** Whether a new line stands in for code that the model left out. */
export function isPlaceholder(line: string, removedLines: number): boolean {
  const trimmed = line.trim();
  const comment = COMMENT.exec(trimmed)?.[1];
  const body = comment ?? trimmed;
  const words = body
    .replace(/[.…()[\]]/g, '')
    .trim()
    .toLowerCase();

  // A bare ellipsis is also Python's empty body, so it counts only where it takes the place of code.
  if (words === '') return ELLIPSIS.test(body) && removedLines > (comment === undefined ? 2 : 0);
  // `...rest` is JavaScript's spread.
  if (comment === undefined && !(/^[.…([]/.test(body) && words.includes(' '))) return false;
  if (OMISSION.some((pattern) => pattern.test(words))) return true;
  return (
    ELLIPSIS.test(body) &&
    removedLines > 0 &&
    /\b(existing|unchanged|omitted|rest of|as before)\b/.test(words)
  );
}
