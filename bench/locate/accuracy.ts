// Measures search with five folds that are split by repository. With --write, it also trains the weights that ship.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { loadSettings } from '../../lib/config/settings.ts';
import { rank, weightsFor } from '../../lib/search/rank.ts';
import { ROOT } from '../../lib/system/installation.ts';
import { collectExamples, type Example } from './examples.ts';
import { fit } from './fit.ts';

const ISSUE_FOLDS = 5;

/** The largest repository goes first, each into the fold that has the fewest issues so far. */
function foldsOf(issues: Example[]): Set<string>[] {
  const sizeOf = (repos: Iterable<string>): number =>
    issues.filter(({ repo }) => [...repos].includes(repo)).length;
  const folds = Array.from({ length: ISSUE_FOLDS }, () => new Set<string>());
  for (const repo of [...new Set(issues.map((issue) => issue.repo))].sort(
    (a, b) => sizeOf([b]) - sizeOf([a]) || a.localeCompare(b),
  )) {
    folds.toSorted((a, b) => sizeOf(a) - sizeOf(b))[0]?.add(repo);
  }
  return folds;
}

/** The place of each of an example's right files, under weights that never saw its repository. */
function crossValidate(examples: Example[]): Map<Example, number[]> {
  const folds = foldsOf(examples.filter(({ form }) => form === 'issue'));
  const ticketRepos = new Set(examples.flatMap(({ form, repo }) => (form === 'ticket' ? repo : [])));
  for (const [index, repo] of [...ticketRepos].entries())
    if (!folds.some((fold) => fold.has(repo))) folds[index % folds.length]?.add(repo);

  const places = new Map<Example, number[]>();
  for (const fold of folds) {
    const model = fit(examples.filter(({ repo }) => !fold.has(repo)));
    for (const example of examples.filter(({ repo }) => fold.has(repo))) {
      const { features, gold } = example;
      const paths = rank(features, weightsFor(model, features)).map(
        ({ candidate }) => features.paths[candidate],
      );
      places.set(
        example,
        gold.map((path) => paths.indexOf(path) + 1 || Number.POSITIVE_INFINITY),
      );
    }
  }
  return places;
}

function mean(values: (number | boolean)[]): number {
  return values.reduce((sum: number, value) => sum + Number(value), 0) / values.length;
}

function percent(values: (number | boolean)[]): number {
  return Number((100 * mean(values)).toFixed(1));
}

/** A ticket has several files, so its measure is the share of them in the top k. */
function reportTickets(places: Map<Example, number[]>): void {
  const tickets = [...places].filter(([{ form }]) => form === 'ticket');
  const row = (chosen: typeof tickets): object => ({
    count: chosen.length,
    ...Object.fromEntries(
      [5, 10, 30].map((k) => [
        `Recall@${k}`,
        percent(chosen.map(([, found]) => mean(found.map((place) => place <= k)))),
      ]),
    ),
  });
  const repos = [...new Set(tickets.map(([{ repo }]) => repo))].sort();
  console.table({
    'all thin tickets': row(tickets),
    ...Object.fromEntries(repos.map((name) => [name, row(tickets.filter(([{ repo }]) => repo === name))])),
  });
}

function reportIssues(places: Map<Example, number[]>): void {
  const examples = [...places.keys()];
  const accuracy = (found: number[]): object => ({
    count: found.length,
    ...Object.fromEntries([1, 5, 10].map((k) => [`Acc@${k}`, percent(found.map((place) => place <= k))])),
  });
  const row = (chosen: Example[]): object =>
    accuracy(chosen.map((example) => Math.max(...(places.get(example) as number[]))));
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
const places = crossValidate(examples);
reportIssues(places);
reportTickets(places);
if (values.write) {
  const sets = Object.entries(fit(examples)).map(([set, weights]) => {
    const lines = Object.entries(weights).map(([name, weight]) => `    ${name}: ${weight},\n`);
    return `  ${set}: {\n${lines.join('')}  },\n`;
  });
  const header = '// Written by `npm run bench:locate -- DATA REPOSITORIES --write`.\n';
  writeFileSync(
    join(ROOT, 'lib/search/weights.ts'),
    `${header}import type { Model } from './rank.ts';\n\nexport const WEIGHTS: Model = {\n${sets.join('')}};\n`,
  );
}
