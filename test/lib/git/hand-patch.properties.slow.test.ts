import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyHandPatch } from '../../../lib/git/hand-patch.ts';
import { InputError } from '../../../lib/system/errors.ts';
import { writeFiles } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';
import { prepare } from './support.ts';

const RUNS = { seed: 20261226, numRuns: 30, endOnFailure: true };

const PATHS = ['c.js', 'src/c.js', 'a/c.js', 'b/src/c.js', 'my docs/é "x".md', 'my docs/a b/c', 'z'];
/** Several of these look like parts of a patch once they have a + or a - before them. */
const LINES = [
  'x',
  'x',
  'y',
  '',
  '  z ',
  'é',
  'dos\r',
  '- ',
  '-- a/x',
  '++ b/x',
  '@@ -1 +1 @@',
  'diff --git',
];

const line = fc.constantFrom(...LINES);
const file = fc.record({
  lines: fc.array(line, { maxLength: 24, size: 'max' }),
  edits: fc.array(fc.tuple(fc.nat(24), fc.nat(2), fc.array(line, { maxLength: 2 })), { maxLength: 3 }),
  ends: fc.tuple(fc.constantFrom('\n', '\n', ''), fc.constantFrom('\n', '\n', '')),
  action: fc.constantFrom('edit', 'edit', 'edit', 'create', 'delete', 'rename', 'copy', 'chmod', 'binary'),
});
const scenario = fc.record({
  files: fc.dictionary(fc.constantFrom(...PATHS), file, { minKeys: 1, maxKeys: 4 }),
  settings: fc.subarray([
    'diff.noprefix=true',
    'diff.mnemonicPrefix=true',
    'diff.suppressBlankEmpty=true',
    'core.quotePath=false',
    'diff.renames=copies',
    'diff.algorithm=patience',
  ]),
  context: fc.constantFrom('-U0', '-U1', '-U3', '-U3', '--function-context'),
  command: fc.constantFrom(
    ['diff', 'HEAD~'],
    ['diff', 'HEAD~', '--stat', '--src-prefix=old/', '--dst-prefix=new/'],
    ['diff', 'HEAD~', '--find-copies-harder'],
    ['show'],
    ['format-patch', '--stdout', '-1'],
  ),
  cuts: fc.array(fc.nat(10_000), { minLength: 6, maxLength: 6 }),
});

function commitBoth(repo, files) {
  const [before, after] = [{ keep: 'keep\n' }, {}];
  for (const [path, { lines, edits, ends, action }] of Object.entries(files)) {
    const edited = edits.reduce((all, [at, removed, added]) => all.toSpliced(at, removed, ...added), lines);
    if (action !== 'create') before[path] = lines.join('\n') + ends[0];
    if (action === 'delete') continue;
    const target = ['rename', 'copy'].includes(action) ? `${path} 2` : path;
    after[target] = (action === 'binary' ? '\0' : '') + edited.join('\n') + ends[1];
  }
  repo.git('rm', '-rq', '.');
  const base = repo.commit(before);
  writeFiles(repo.path, { ...after, keep: 'kept\n' });
  for (const [path, { action }] of Object.entries(files)) {
    if (['delete', 'rename'].includes(action)) rmSync(join(repo.path, path));
    if (action === 'chmod') chmodSync(join(repo.path, path), 0o755);
  }
  repo.commit({});
  return base;
}

/** A cut at the end of a hunk or a file leaves a patch that a person could have meant. */
function leavesValidPatch(patch, cut) {
  const [kept, lost] = [patch.slice(0, cut), patch.slice(cut)];
  const isAtEnd = /^(\n ?)*\n(diff --git |@@ -|\\ |index |similarity )/.test(
    kept.endsWith('\n') ? `\n${lost}` : lost,
  );
  const isInMarker = /\n\\[^\n]*$/.test(kept);
  const isBeforeBlankContext = kept.endsWith('\n ') && /^(\n ?)*\n(diff --git |@@ -)/.test(lost);
  // These look the same as added lines that were removed by hand, or a binary part with no reverse.
  const isBeforeLastAdditions =
    /\n( [^\n]*|)\n?$/.test(kept) && /^\n?(\+.*\r?\n|\\.*\n)+(diff|@@|-- \n|$)/.test(lost);
  return (
    isAtEnd ||
    isInMarker ||
    isBeforeBlankContext ||
    isBeforeLastAdditions ||
    /^\n*(literal|delta) /.test(lost)
  );
}

test("any diff of any change gives its author's tree, and when cut off gives that or is refused", async () => {
  const repo = Repo.create({ keep: '' });
  const { mirror } = await prepare(repo.path);
  let refusals = 0;

  await fc.assert(
    fc.asyncProperty(scenario, async ({ files, settings, context, command, cuts }) => {
      const base = commitBoth(repo, files);
      const wanted = repo.git('rev-parse', 'HEAD^{tree}');
      await mirror.resolveBase(null);
      const flags = settings.flatMap((setting) => ['-c', setting]);
      const patch = repo.bytes(...flags, ...command, '--binary', context).toString('latin1');
      const apply = (text) => applyHandPatch(mirror, base, Buffer.from(text, 'latin1'));

      expect(await apply(patch), patch).toBe(wanted);
      for (const cut of cuts.map((number) => number % patch.length)) {
        if (leavesValidPatch(patch, cut)) continue;
        const result = await apply(patch.slice(0, cut)).catch((error) => error);
        if (result === wanted) continue;
        expect(result, `${patch.slice(0, cut)}<CUT>${patch.slice(cut)}`).toBeInstanceOf(InputError);
        expect(result.message).toMatch(/^line \d+: |holds no diff|is empty/);
        refusals += 1;
      }
    }),
    RUNS,
  );
  expect(refusals).toBeGreaterThan(RUNS.numRuns);
});
