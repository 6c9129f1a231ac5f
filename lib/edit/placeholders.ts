const COMMENT = /^(?:#+|\/\/+|\{?\/\*+|\*|--|<!--|;+|%+)\s*(.*?)\s*(?:\*\/\}?|-->)?$/;
const TRAILING_COMMENT = /^(?:pass|\.{3})\s+#\s*(.*)$/;
const DOCSTRING = /^(?:"{3}|'{3})\s*(.*?)\s*(?:"{3}|'{3})$/;
const KEPT = /\b(existing|unchanged|omitted|rest of|remaining|as before|as is)\b/;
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
  const comment = (COMMENT.exec(trimmed) ?? TRAILING_COMMENT.exec(trimmed) ?? DOCSTRING.exec(trimmed))?.[1];
  const body = comment ?? trimmed;
  const words = body
    .replace(/[.…()[\]]/g, '')
    .trim()
    .toLowerCase();
  const replacesMuch = removedLines > 2;

  // A bare ellipsis is also Python's empty body, so it counts only where it takes the place of code.
  if (words === '') return ELLIPSIS.test(body) && (comment === undefined ? replacesMuch : removedLines > 0);
  // `...rest` is JavaScript's spread, and plain words may be a line of a document.
  if (comment === undefined && !(words.includes(' ') && (replacesMuch || /^[.…([]/.test(body)))) return false;
  if (OMISSION.some((pattern) => pattern.test(words))) return true;
  if (comment === undefined && !/^[.…([]/.test(body)) return false;

  if (ELLIPSIS.test(body) && removedLines > 0 && KEPT.test(words)) return true;
  return (
    comment !== undefined &&
    replacesMuch &&
    (/^(\.{3}|…)/.test(body) || (KEPT.test(words) && /\b(here|the same)$/.test(words)))
  );
}
