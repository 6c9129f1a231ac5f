import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readIssueFile } from '../../cli/tasks/issue-file.ts';
import { scratchFolder } from '../support/files.ts';

const read = (text) => readIssueFile(join(scratchFolder({ 'issue.md': text }), 'issue.md'));

const TEMPLATE = '---\nname: Bug report\nabout: Tell us\ntitle: "[BUG] "\nlabels: bug\n---\n';

test.each([
  ['a heading', '\n# Crash  on save\n\n    at save()\n', '    at save()'],
  [
    'front matter with a title',
    '---\ntitle: Crash on save\n---\n\n## Steps\n',
    '---\ntitle: Crash on save\n---\n\n## Steps',
  ],
  [
    'front matter with no title',
    '---\nlabels: [bug]\n---\n# Crash on save\nBody',
    '---\nlabels: [bug]\n---\n\nBody',
  ],
  ["a template's front matter", `${TEMPLATE}\nCrash on save\n\nBody`, `${TEMPLATE}\nBody`],
  [
    'comments',
    '<!--\n# Thanks!\n-->\n<!-- Title: --> Crash on save\n\nBody',
    '<!--\n# Thanks!\n-->\n<!-- Title: -->\n\nBody',
  ],
  ['both, and CRLF', '---\r\n---\r\n<!-- a -->\r\n# Crash on save\r\n', '---\n---\n<!-- a -->'],
])('an issue file that starts with %s gets its title and keeps the rest', (_name, text, description) => {
  expect(read(text)).toEqual({ title: 'Crash on save', description });
});

test.each([
  [' \n', 'is empty'],
  [`${TEMPLATE}<!-- Fill this in -->\n`, 'has no title'],
  ['\n---\nlabels: bug\ntitle: Fix: this\n---\nBody', 'line 4: '],
  ['---\ntitle: Crash\nBody', 'line 1: the front matter is not closed'],
  ['<!-- a -->\n<!-- b\nCrash', 'line 2: the comment is not closed'],
])('the issue file %j is refused: %s', (text, message) => {
  expect(() => read(text)).toThrow(message);
});
