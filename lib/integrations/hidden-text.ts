import { nodesOf } from './attachments/mentions.ts';

/** Parsing can take quadratic time. A longer text is cut for the model anyway. */
const LONGEST_PARSED = 50_000;

/** Emphasis and links are what makes parsing slow, and neither decides what is HTML. A line's bullets stay. */
function withoutInlineMarks(text: string): string {
  return text.replace(/^([ \t>*_]{1,40})|[*_[\]]/gm, (_, bullets) => bullets ?? 'x');
}

function withoutComments(html: string): string {
  const end = html.lastIndexOf('-->') + '-->'.length;
  return html.slice(0, end).replace(/<!--(?:-?>|.*?-->)/gs, '') + html.slice(end);
}

/**
 * Removes the HTML comments that a forge hides: they contain template instructions, and could hide text from
 * the reviewer. The same marks in code, after a backslash or in two paragraphs are shown, and so they stay.
 */
export function withoutHiddenText(markdown: string): string {
  const text = markdown.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
  if (!text.includes('<!--')) return text;
  if (text.length > LONGEST_PARSED) return withoutComments(text);

  const places = nodesOf(withoutInlineMarks(text))
    .flatMap(({ type, position }) => (type === 'html' && position ? position : []))
    .map(({ start, end }) => ({ start: start.offset ?? 0, end: end.offset ?? 0 }))
    .sort((a, b) => a.start - b.start);
  let [shown, done] = ['', 0];
  for (const { start, end } of places) {
    shown += text.slice(done, start) + withoutComments(text.slice(start, end));
    done = end;
  }
  return shown + text.slice(done);
}
