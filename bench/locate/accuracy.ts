// Measures search with five folds that are split by repository. With --write, it also trains the weights that ship.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { loadSettings } from '../../lib/config/settings.ts';
import { rank } from '../../lib/search/rank.ts';
import { ROOT } from '../../lib/system/installation.ts';
import { collectExamples, type Example } from './examples.ts';
import { fit } from './fit.ts';

const FOLDS = 5;

/** The largest repository goes first, each into the fold that has the fewest issues so far. */
function foldsOf(issues: Example[]): Set<string>[] {
  const sizeOf = (repos: Iterable<string>): number =>
    issues.filter(({ repo }) => [...repos].includes(repo)).length;
  const folds = Array.from({ length: FOLDS }, () => new Set<string>());
  for (const repo of [...new Set(issues.map((issue) => issue.repo))].sort(
    (a, b) => sizeOf([b]) - sizeOf([a]) || a.localeCompare(b),
  )) {
    folds.toSorted((a, b) => sizeOf(a) - sizeOf(b))[0]?.add(repo);
  }
  return folds;
}

/** The place by which all of an example's right files have come, under weights that never saw its repository. */
function crossValidate(examples: Example[]): Map<Example, number> {
  const places = new Map<Example, number>();
  for (const fold of foldsOf(examples.filter(({ form }) => form === 'issue'))) {
    const weights = fit(examples.filter(({ repo }) => !fold.has(repo)));
    for (const example of examples.filter(({ repo }) => fold.has(repo))) {
      const paths = rank(example.features, weights).map(({ candidate }) => example.features.paths[candidate]);
      places.set(
        example,
        Math.max(...example.gold.map((path) => paths.indexOf(path) + 1 || Number.POSITIVE_INFINITY)),
      );
    }
  }
  return places;
}

function percent(hits: boolean[]): number {
  return Number(((100 * hits.filter(Boolean).length) / hits.length).toFixed(1));
}

function report(examples: Example[]): void {
  const places = crossValidate(examples);
  const accuracy = (found: number[]): object => ({
    count: found.length,
    ...Object.fromEntries([1, 5, 10].map((k) => [`Acc@${k}`, percent(found.map((place) => place <= k))])),
  });
  const row = (chosen: Example[]): object => accuracy(chosen.map((example) => places.get(example) as number));
  const ofForm = (wanted: Example['form']): Example[] => examples.filter(({ form }) => form === wanted);
  const issues = ofForm('issue');

  console.table({
    'all issues': row(issues),
    ...Object.fromEntries(
      [...new Set(issues.map(({ group }) => group))].map((name) => [
        name,
        row(issues.filter(({ group }) => group === name)),
      ]),
    ),
    'title only': row(ofForm('title')),
    'one file': row(issues.filter(({ gold }) => gold.length === 1)),
    'several files': row(issues.filter(({ gold }) => gold.length > 1)),
    'commits with no source': row(ofForm('commit')),
    'functions, given the file': accuracy(issues.flatMap(({ details }) => details?.functionPlace ?? [])),
  });
  const tests = issues.flatMap(({ details }) => details?.hasTest ?? []);
  console.log(
    `A test that the fix changes is among the right files' tests for ${percent(tests)}% of ${tests.length} issues.`,
  );
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { write: { type: 'boolean' } },
});
const [data, repositories] = positionals;
if (!data || !repositories) {
  console.error('Usage: npm run bench:locate -- DATA REPOSITORIES [--write]');
  process.exit(1);
}

const examples = await collectExamples(data, repositories, loadSettings().home);
report(examples);
if (values.write) {
  const lines = Object.entries(fit(examples)).map(([name, weight]) => `  ${name}: ${weight},\n`);
  const header = '// Written by `npm run bench:locate -- DATA REPOSITORIES --write`.\n';
  writeFileSync(
    join(ROOT, 'lib/search/weights.ts'),
    `${header}export const WEIGHTS: Record<string, number> = {\n${lines.join('')}};\n`,
  );
}
