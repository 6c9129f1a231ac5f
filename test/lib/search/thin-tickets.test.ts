import { expect, test } from 'vitest';
import { openLocal } from '../../../lib/git/local.ts';
import { findCandidates } from '../../../lib/search/candidates.ts';
import { openCorpus } from '../../../lib/search/index/corpus.ts';
import { locate, top } from '../../../lib/search/locate.ts';
import { readQuery } from '../../../lib/search/query.ts';
import { weightsFor } from '../../../lib/search/rank.ts';
import { scratchFolder } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

const files = {
  'app/refunds.py': 'def refund(order):\n    return render(ledger_rows, credit_note)\n',
  'app/login.py': 'def enter(user):\n    return render(user)\n',
  'app/rates.py': 'def rate():\n    return 1\n',
  'app/stale.py': 'def order():\n    return 2\n',
  'app/migrations/0002_order.py': 'def forward(order):\n    pass\n',
  'app/migrations/runner.py': 'def run(order):\n    pass\n',
  'templates/money.html': '<p>{{ order }} {{ ledger_rows }} {{ credit_note }}</p>\n',
  'templates/home.html': '<p>{{ order }} {{ user }}</p>\n',
  'static/panel.css': '.panel { color: red; }\n',
  'locales/de.json': '{ "order": "Bestellung" }\n',
};
const repo = Repo.create();
for (const [round, [subject, ...paths]] of [
  // A bulk change, which history leaves out.
  ['Start', ...Object.keys(files), ...Array.from({ length: 30 }, (_, part) => `notes/${part}.txt`)],
  ['Tidy', 'app/stale.py'],
  ['Add the euro', 'app/rates.py'],
  ['Round the euro', 'app/rates.py'],
  ['Show the euro', 'app/rates.py', 'app/login.py', 'templates/home.html'],
  ['Widen it', 'app/refunds.py', 'static/panel.css'],
  ['Narrow it', 'app/refunds.py', 'static/panel.css'],
].entries()) {
  repo.commit(Object.fromEntries(paths.map((path) => [path, (files[path] ?? '') + '\n'.repeat(round)])));
  repo.git('commit', '--amend', '--message', subject);
}
const objects = await openLocal(repo.path);
const corpus = await openCorpus(objects, scratchFolder(), repo.git('rev-parse', 'HEAD'));

/** One signal's value for each candidate, by path. */
function signal(name, title) {
  const { files: candidates, signals } = findCandidates(corpus, readQuery({ title, description: '' }));
  return Object.fromEntries(candidates.map((index, at) => [corpus.files[index].path, signals[name][at]]));
}

test('a style that shares no word with the ticket is found by the code that it changes with', async () => {
  const found = await locate(objects, corpus, { title: 'Partial refunds', description: '' }, top(3));
  expect(found[0].path).toBe('app/refunds.py');
  expect(found).toContainEqual(
    expect.objectContaining({ path: 'static/panel.css', reason: 'Has changed together with app/refunds.py' }),
  );
});

test('a template is joined to the view whose names it uses', () => {
  const shared = signal('sharedVocabulary', 'Refund an order');
  expect(shared['templates/money.html']).toBeGreaterThan(2 * shared['templates/home.html']);
});

test('a word points at the file that most commits with it have changed', () => {
  const habit = signal('wordHabit', 'Order in euros');
  expect(habit['app/rates.py']).toBeGreaterThan(2 * habit['app/login.py']);
  expect(habit['app/login.py']).toBeGreaterThan(0);
  expect(habit['app/stale.py']).toBe(0);
});

test('a later change counts more, and a change of one file is no feature', () => {
  const last = signal('lastChange', 'Order');
  expect(last['app/refunds.py']).toBeGreaterThan(last['app/stale.py']);
  expect(last['app/stale.py']).toBeGreaterThan(last['templates/money.html']);

  const churn = signal('featureChurn', 'Order');
  expect(churn['templates/home.html']).toBeGreaterThan(0);
  expect(churn['app/stale.py']).toBe(0);
});

test.each([
  ['Cancel an order', ['app/migrations/0002_order.py', 'locales/de.json']],
  ['Translate the order', ['app/migrations/0002_order.py']],
  ['The order migration fails', ['locales/de.json']],
])('the bystanders of "%s" are %j', (title, paths) => {
  const flags = Object.entries(signal('isBystander', title));
  expect(flags.flatMap(([path, flag]) => (flag ? path : [])).sort()).toEqual(paths);
});

test('words that are nowhere find nothing, however busy the history', async () => {
  expect(await locate(objects, corpus, { title: 'Xyzzy plugh', description: '' }, top(3))).toEqual([]);
});

test('the weights move from thin to full as an issue says more', () => {
  const weightAt = (terms) => weightsFor({ thin: { churn: 1 }, full: { churn: 3 } }, { terms }).churn;
  expect([0, 5, 500].map(weightAt)).toEqual([1, 1, 3]);
  expect(weightAt(30)).toBeGreaterThan(1);
  expect(weightAt(30)).toBeLessThan(3);
});
