import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { editBlock } from '../../../examples/scripted-model.ts';
import { decodeText, encodeText } from '../../../lib/system/encoding.ts';
import { applyReply } from './support.ts';

const RUNS = { seed: 20261225, numRuns: 400 };

const words = fc
  .array(fc.constantFrom('a', 'é', ' ', '\t', '$&', '```', '"', '’', '=', '(', '\\'), { maxLength: 6 })
  .map((parts) => parts.join(''));
const line = fc.record({
  text: words,
  blanks: fc.constantFrom('', ' ', ' \t'),
  end: fc.constantFrom('\n', '\r\n'),
});
const lines = (minLength) => fc.array(line, { minLength, maxLength: 6 });

const ENCODINGS = [
  ['utf-8', ''],
  ['utf-8', '\ufeff'],
  ['utf-16le', '\ufeff'],
  ['utf-16be', '\ufeff'],
  ['windows-1252', '# coding: windows-1252\n'],
];

test('an edit changes its own line and no other byte, however sloppily the context is copied', async () => {
  const scenario = fc.record({
    before: lines(0),
    after: lines(0),
    target: line,
    added: fc.array(words, { minLength: 1, maxLength: 3 }),
    encoding: fc.constantFrom(...ENCODINGS),
    context: fc.nat(3),
    dropsBlanks: fc.boolean(),
    lacksFinalNewline: fc.boolean(),
  });

  await fc.assert(
    fc.asyncProperty(
      scenario,
      async ({ before, after, target, added, encoding, context, dropsBlanks, lacksFinalNewline }) => {
        const [name, start] = encoding;
        const saved = (part) => part.map(({ text, blanks, end }) => `L${text};${blanks}${end}`).join('');
        const copied = (part) => part.map(({ text, blanks }) => `L${text};${dropsBlanks ? '' : blanks}`);
        const tail = `${saved(after)}last${lacksFinalNewline ? '' : '\n'}`;
        const file = (middle) =>
          iconv.encode(start + saved(before) + middle.map((text) => text + target.end).join('') + tail, name);

        const newLines = added.map((text) => `new${text};`);
        const around = (middle) =>
          [
            ...copied(context ? before.slice(-context) : []),
            ...middle,
            ...copied(after.slice(0, context)),
          ].join('\n');
        const result = await applyReply(
          { 'f.py': file(['target']) },
          editBlock('f.py', around(['target']), around(newLines)),
        );

        expect(result.problems).toBeUndefined();
        expect(result.changes.get('f.py').bytes).toEqual(file(newLines));
      },
    ),
    RUNS,
  );
});

test('bytes that are in no encoding at all stay too', async () => {
  const junk = fc.uint8Array({ min: 1, maxLength: 40 }).map((bytes) => Buffer.from(bytes));
  await fc.assert(
    fc.asyncProperty(junk, junk, async (before, after) => {
      const file = (middle) =>
        Buffer.concat([Buffer.from('#'), before, Buffer.from(`\n\n${middle}\n`), after]);
      const result = await applyReply({ f: file('target') }, editBlock('f', 'target', 'changed'));
      expect(result.changes.get('f').bytes).toEqual(file('changed'));
    }),
    RUNS,
  );
});

test('whatever is decoded encodes to the same bytes', () => {
  const start = fc.constantFrom([], [0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff]);
  fc.assert(
    fc.property(start, fc.uint8Array({ min: 1, maxLength: 60 }), (mark, rest) => {
      const bytes = Buffer.from([...mark, ...rest]);
      const { text, encoding } = decodeText(bytes);
      expect(encodeText(text, encoding)).toEqual(bytes);
    }),
    RUNS,
  );
});
