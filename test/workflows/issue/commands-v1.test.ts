import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { COMMAND_NAMES, COMMAND_SCHEMAS } from '../../../contracts/commands.ts';
import { COMMANDS_V1 } from '../../../workflows/issue/commands-v1.ts';

test("the workflow's schemas take nothing from the rest of the source, so no change there can alter a replay", () => {
  const source = readFileSync(new URL('../../../workflows/issue/commands-v1.ts', import.meta.url), 'utf8');
  expect(source.match(/^import .*/gm)).toEqual(["import { z } from 'zod';"]);
});

// When one of these fails, the API has changed. Add a version of the workflow's schemas, and compare with that.
test.each(COMMAND_NAMES)('the API and the workflow take the same fields and limits for %s', (name) => {
  const shapeOf = (schema) =>
    z.toJSONSchema(schema, {
      io: 'input',
      override: ({ jsonSchema }) => Object.assign(jsonSchema, { description: undefined, pattern: undefined }),
    });
  expect(shapeOf(COMMANDS_V1[name])).toEqual(shapeOf(COMMAND_SCHEMAS[name]));
});

test('the API and the workflow take the same paths, refs and names', () => {
  const pieces = [
    'a',
    '.',
    '..',
    '/',
    '\\',
    'C:',
    '.git',
    'GIT~1',
    ' ',
    '\n',
    '\u200d',
    '-',
    '@',
    '{',
    '.lock',
    ':',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => parts.join(''));
  const agree = (given) => {
    for (const field of [{ files: [given] }, { base: given }, { checks: [given] }]) {
      const edit = { revision: 1, ...field };
      expect(COMMANDS_V1.edit.safeParse(edit).data).toEqual(COMMAND_SCHEMAS.edit.safeParse(edit).data);
    }
  };
  fc.assert(fc.property(text, agree), { seed: 1, numRuns: 2_000 });
});
