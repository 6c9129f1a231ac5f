import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../lib/system/installation.ts';

const filesIn = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => join(folder, name));

function importsOf(file) {
  const source = readFileSync(join(ROOT, file), 'utf8');
  return [...source.matchAll(/from '(\.[^']+)'/g)].map(([, path]) => join(dirname(file), path));
}

/** The groups of files that are on a cycle of imports, or import one. Imports of types count too. */
function tangled(files, groupOf) {
  const needs = new Map(files.map((file) => [groupOf(file), new Set()]));
  for (const file of files) for (const other of importsOf(file)) needs.get(groupOf(file)).add(groupOf(other));
  for (let size = 0; size !== needs.size; ) {
    size = needs.size;
    for (const [group, others] of needs)
      if ([...others].every((other) => other === group || !needs.has(other))) needs.delete(group);
  }
  return [...needs.keys()];
}

test("lib's folders do not import each other in a circle", () => {
  // The logic of tickets and pull requests lies above tasks, and the vendors' clients below.
  const folderOf = (file) => /^lib\/(integrations\/(tickets|pull-requests)|[^/]+)/.exec(file)?.[1];
  expect(tangled(filesIn('lib'), folderOf)).toEqual([]);
});

test.each(['contracts', 'workflows', 'activities', 'worker', 'api', 'cli'])(
  'nor do the files of %s',
  (folder) => {
    expect(tangled(filesIn(folder), (file) => file)).toEqual([]);
  },
);
