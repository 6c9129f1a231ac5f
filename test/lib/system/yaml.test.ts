import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseYaml } from '../../../lib/system/yaml.ts';

const read = (text, options) => parseYaml(text, z.object({ notes: z.array(z.string()) }), 'a.yml', options);

test.each([
  ['Closes #12 too', /line 3: has a #.*in quotes/],
  ['**/*.js', /line 3: starts with a \*.*in quotes/],
  ['Output: 3', /line 3: notes.1: must be text.*in quotes/],
])('prose such as %s is refused, and not cut', (note, error) => {
  expect(() => read(`notes:\n  - One\n  - ${note}\n`, { holdsProse: true })).toThrow(error);
  expect(read(`notes:\n  - "${note}" # why\n# Help\n`, { holdsProse: true })).toEqual({ notes: [note] });
});

test('in settings, a comment may follow a value', () => {
  expect(read('notes:\n  - One # why\n')).toEqual({ notes: ['One'] });
});
