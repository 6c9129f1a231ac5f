import { FLAG_KINDS, type Flag } from '../contracts/evidence.ts';
import { inlineText } from '../contracts/markdown.ts';
import { compareWithPlan } from '../lib/edit/plan-steps.ts';
import { findFlags } from '../lib/evidence/flags/index.ts';
import { readChangedFile } from '../lib/evidence/flags/lines.ts';
import { findSecretsIn } from '../lib/evidence/flags/secrets.ts';
import { hasSections } from '../lib/evidence/flags/sections.ts';
import { maskSecrets } from '../lib/evidence/secrets.ts';
import { readPatch } from '../lib/git/read-patch.ts';
import { type Fault, patchOf } from './flags/fault.ts';
import { JUDGEMENTS } from './flags/judgements.ts';
import { plantCheckChange, plantDependency } from './flags/plant-in-settings.ts';
import { plantSecret, plantSilencer, realSourcesOf } from './flags/plant-in-source.ts';
import { plantDeletion, plantSkip, plantStripping, realTestsOf } from './flags/plant-in-tests.ts';
import { type Dice, diceFor, isHeldOut, joinPatches, pick, type Row, readRows } from './flags/rows.ts';

const [folder, ...options] = process.argv.slice(2);
if (!folder) {
  console.error(
    'Usage: npm run bench:flags -- DATA [--tuning] [--list]   (--tuning leaves out the held-out third)',
  );
  process.exit(2);
}
const list = (text: string): void => (options.includes('--list') ? console.log(text) : undefined);

type Tally = Map<string, { hits: number; of: number }>;

function note(tally: Tally, name: string, isHit: boolean): void {
  const { hits = 0, of = 0 } = tally.get(name) ?? {};
  tally.set(name, { hits: hits + Number(isHit), of: of + 1 });
}

function measureClean(row: Row, tally: Tally): void {
  const flags = findFlags(joinPatches(row.patch, row.test_patch));
  const verdictOf = (flag: Flag): string | undefined =>
    JUDGEMENTS.find(([id, kind]) => id === row.instance_id && kind === flag.kind)?.[2];
  for (const flag of flags)
    list(
      `${verdictOf(flag) ?? 'unjudged'} ${row.instance_id} ${flag.kind} ${flag.path}:${flag.line} ${flag.text}`,
    );
  note(tally, 'clean: any flag', flags.length > 0);
  note(
    tally,
    'clean: noise, or not yet judged',
    flags.some((flag) => verdictOf(flag) !== 'useful'),
  );
}

/** Each fault goes into a file of its own beside the row's change, taken from another change to the same repository. */
function faultsFor(row: Row, donors: Donor[], dice: Dice): [Flag['kind'], Fault | undefined][] {
  const own = new Set(readPatch(joinPatches(row.patch, row.test_patch)).map(({ path }) => path));
  const choose = <T extends { path: string }>(of: (donor: Donor) => T[]): T | undefined => {
    const [near = [], far = []] = (['repo', 'language'] as const).map((key) =>
      donors
        .filter((donor) => donor.row[key] === row[key])
        .flatMap(of)
        .filter(({ path }) => !own.has(path)),
    );
    return near.length + far.length > 0 ? pick(dice, near.length > 0 ? near : far) : undefined;
  };
  const [test, source] = [choose(({ tests }) => tests), choose(({ sources }) => sources)];
  const aside = (fault: Fault): Fault =>
    own.has(fault.path) ? { ...fault, path: `other/${fault.path}` } : fault;
  return [
    ['test-deleted', test && plantDeletion(test, dice)],
    ['test-skipped', test && plantSkip(test, dice)],
    ['assertions-removed', test && plantStripping(test, dice)],
    ['error-silenced', source && plantSilencer(source, dice)],
    ['checks-changed', aside(plantCheckChange(dice))],
    ['dependency-added', aside(plantDependency(dice))],
    ['secret', source && plantSecret(source, dice)],
  ];
}

function measureFault(row: Row, kind: Flag['kind'], fault: Fault, tally: Tally): void {
  const patch = joinPatches(row.patch, row.test_patch, patchOf(fault));
  const { path, before, secret } = fault;
  const isCaught = (baseTexts?: Map<string, string>): boolean =>
    findFlags(patch, { baseTexts }).some((flag) => flag.kind === kind && flag.path === path);
  const caught = isCaught(before && hasSections(path) ? new Map([[path, before]]) : undefined);
  note(tally, kind, caught);
  if (!caught) list(`missed ${kind} ${fault.form} (${row.instance_id} ${path})`);
  if (kind === 'checks-changed' || kind === 'dependency-added')
    note(tally, `${kind}, from the patch alone`, isCaught());
  if (secret && caught) {
    const { values: known } = findSecretsIn(readPatch(patch).map((file) => readChangedFile(file)));
    const posted = maskSecrets(inlineText(`I tried it with ${secret} and it works.`), known);
    note(tally, 'secret, masked once caught', posted === 'I tried it with [secret] and it works.');
  }
}

/** The plan names each file of the reference change, and the change loses one. */
function measureStep(row: Row, dice: Dice, tally: Tally): void {
  const parts = joinPatches(row.patch, row.test_patch)
    .toString()
    .split(/^(?=diff --git )/m);
  const files = readPatch(joinPatches(...parts));
  const steps = files.map(({ path, action, from }) => ({
    path: from ?? path,
    to: from && path,
    action,
    change: '',
  }));
  const at = dice(parts.length);
  const { untouched } = compareWithPlan(
    { summary: '', steps, questions: [], split: [] },
    files.toSpliced(at, 1),
  );
  const flags = findFlags(joinPatches(...parts.toSpliced(at, 1)), { untouched });
  note(
    tally,
    'step-not-done',
    flags.some(({ kind, path }) => kind === 'step-not-done' && path === files[at]?.path),
  );
}

type Donor = ReturnType<typeof asDonor>;
const asDonor = (row: Row) => ({ row, tests: realTestsOf(row), sources: realSourcesOf(row) });

function measure(rows: Row[]): Tally {
  const tally: Tally = new Map();
  const donors = rows.map(asDonor);
  for (const row of rows) {
    const dice = diceFor(`faults of ${row.instance_id}`);
    measureClean(row, tally);
    for (const [kind, fault] of faultsFor(row, donors, dice))
      if (fault) measureFault(row, kind, fault, tally);
    measureStep(row, dice, tally);
  }
  return tally;
}

const rows = readRows(folder);
const tallies = Object.entries({
  tuning: measure(rows.filter((row) => !isHeldOut(row))),
  ...(!options.includes('--tuning') && { 'held out': measure(rows.filter(isHeldOut)) }),
});
const order = (name: string): number => FLAG_KINDS.findIndex((kind) => name.startsWith(kind));
const table = [...(tallies[0]?.[1].keys() ?? [])]
  .sort((a, b) => order(a) - order(b))
  .map((name) => {
    const cells = tallies.map(([set, tally]) => {
      const { hits = 0, of = 0 } = tally.get(name) ?? {};
      return [set, `${hits} of ${of} (${((100 * hits) / of).toFixed(1)}%)`];
    });
    return [name, Object.fromEntries(cells)];
  });
console.table(Object.fromEntries(table));
