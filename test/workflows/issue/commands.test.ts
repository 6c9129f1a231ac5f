import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { COMMAND_NAMES, COMMAND_SCHEMAS } from '../../../contracts/commands.ts';
import { commandsV2 } from '../../../workflows/issue/commands-v2.ts';

test("the workflow's schemas take nothing from the rest of the source, so no change there can alter a replay", () => {
  const importsOf = (file) =>
    readFileSync(new URL(`../../../workflows/issue/${file}`, import.meta.url), 'utf8').match(
      /(?<=from ').*(?=')/g,
    );
  expect(importsOf('commands-v1.ts')).toEqual(['zod']);
  expect(importsOf('commands-v2.ts')).toEqual(['zod', './commands-v1.ts']);
});

// When one of these fails, the API has changed. Add a version of the workflow's schemas, and compare with that.
test.each(COMMAND_NAMES)('the API and the workflow take the same fields and limits for %s', (name) => {
  const shapeOf = (schema) =>
    z.toJSONSchema(schema, {
      io: 'input',
      override: ({ jsonSchema }) => Object.assign(jsonSchema, { description: undefined, pattern: undefined }),
    });
  expect(shapeOf(commandsV2()[name])).toEqual(shapeOf(COMMAND_SCHEMAS[name]));
});

test('all workflows share the schemas, so each command gets its own copy of a default', () => {
  const plan = { summary: 'Fix it.', steps: [] };
  const defaults = () => {
    const { comments } = commandsV2().approve.parse({ revision: 1 });
    const { questions, split } = commandsV2().edit.parse({ revision: 1, plan }).plan;
    return [comments, questions, split];
  };
  for (const list of defaults()) list.push('of another task');
  expect(defaults()).toEqual([[], [], []]);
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
      expect(commandsV2().edit.safeParse(edit).data).toEqual(COMMAND_SCHEMAS.edit.safeParse(edit).data);
    }
  };
  fc.assert(fc.property(text, agree), { seed: 1, numRuns: 2_000 });
});
