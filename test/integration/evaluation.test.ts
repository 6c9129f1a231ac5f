import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { calling, greet, resultsIn, shell, submit } from '../support/agent.ts';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import { scratchFolder, writeFiles } from '../support/files.ts';
import { ANSWERS, changeGreeting, FIXED, GREETER, httpError, neverAnswer } from '../support/greeter.ts';
import { hula } from '../support/processes.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem(() => ({ HULA_SANDBOX: 'bubblewrap', FORGE_TOKEN }));
const testOf = (name, body) =>
  `import test from 'node:test';\nimport assert from 'node:assert';\nimport { greet } from '../src/greet.js';\ntest('${name}', () => ${body});\n`;

let repo;
let base;
let folder;
const cli = (...args) => hula(['eval', ...args], system.env, { cwd: folder });
const read = (path) => readFileSync(join(folder, path), 'utf8');
const rowsOf = (path) =>
  read(path)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

beforeAll(() => {
  repo = Repo.create({
    ...GREETER,
    'package.json': '{"type":"module"}',
    'test/old.test.js': testOf('names', "assert.match(greet('A'), /A/)"),
  });
  base = repo.git('rev-parse', 'HEAD');
  const commit = (message, files) => repo.commit(files) && repo.git('commit', '--amend', '-m', message);
  commit('pay-1: SECRET-FUTURE', {
    'src/greet.js': FIXED,
    'test/new.test.js': testOf('spells', "assert.equal(greet('A'), 'Hello A')"),
    'test/new.snap': 'x',
    'CHANGELOG.md': 'x',
  });
  commit('PAY-2 Docs only', { 'README.md': 'x' });
  commit('PAY-3 Too large', { 'src/large.js': '1;\n'.repeat(600) });
  commit('PAY-4 Its test passed before', {
    'src/farewell.js': '',
    'test/idle.test.js': testOf('idles', '{}'),
  });
  commit('Revert "PAY-5"', { 'src/farewell.js': '1;' });
  folder = scratchFolder({
    'issues.csv': `Issue key;Summary;Description\n${[1, 2, 3, 4, 5].map((number) => `PAY-${number};Issue ${number};greet says Helo`).join('\n')}`,
    'tests.yml': 'environments:\n  - setup: []\n    test: node --test --test-reporter=tap',
  });
});

test('a history is mined and validated, run by two models, and scored', async () => {
  const mined = await cli(
    'mine',
    '--repo',
    repo.path,
    '--name',
    'team/app',
    '--issues',
    'issues.csv',
    '--validate',
    '--environments',
    'tests.yml',
    '--out',
    'set.jsonl',
  );
  expect(mined.all).toMatch(
    /PAY-4 .* no test fails before.*3 commits of source code name 3 issues, and 2 pass/s,
  );
  const [instance, ...others] = rowsOf('set.jsonl');
  expect(others).toEqual([]);
  expect(instance).toMatchObject({
    instance_id: 'team__app-PAY-1',
    base_commit: base,
    FAIL_TO_PASS: ['spells'],
    PASS_TO_PASS: ['names'],
  });
  expect([instance.patch, instance.test_patch].map((patch) => patch.match(/^\+\+\+ .*/gm))).toEqual([
    ['+++ b/src/greet.js'],
    ['+++ b/test/new.snap', '+++ b/test/new.test.js'],
  ]);

  system.configure({ policy: { requiredGates: ['code'] } });
  const looking = shell(
    'git log --all --format=%B; git cat-file --batch-all-objects --batch | grep -a -e "SECRET-" -e "Hell[o]"; ls test',
  );
  system.scripts.set('Issue 1', {
    code: {
      from: (prompt) =>
        prompt.includes('SEARCH')
          ? changeGreeting('Helo', 'Hi')
          : prompt.includes('--batch-all') || system.requests.at(-1).body.messages.length > 2
            ? calling(greet('Helo', 'Hello'), submit())
            : calling(looking),
    },
    judge: '{"score": 3}',
  });
  const run = await cli('run', 'set.jsonl', '--models', 'm', '--strategies', 'hula,swe-agent');
  expect(run.all).toContain('2 generated, 0 failed');
  expect(system.requests.map(({ prompt }) => prompt).join()).toMatch(/code 0\.\nChange\n+old\.test\.js/);
  expect(system.requests.map(({ prompt }) => prompt).join()).not.toMatch(/SECRET-FUTURE|new\.test|spells/);
  expect(repo.branches()).toEqual(['main']);
  expect((await system.request('GET', '/tasks')).body.tasks).toEqual([]);
  system.configure({});

  writeFiles(folder, {
    'predictions/other.json': JSON.stringify([
      { instance_id: instance.instance_id, model_name_or_path: '=<b>', model_patch: 'no patch' },
    ]),
    'people.csv': `instance,model,score\nPAY-1,m+hula,2\nPAY-1,gold,4`,
  });
  const score = () =>
    cli(
      'score',
      'set.jsonl',
      'predictions',
      'gold',
      'empty',
      '--environments',
      'tests.yml',
      '--judge',
      'j',
      '--human-scores',
      'people.csv',
    );
  expect((await score()).exitCode).toBe(0);
  expect(
    read('report/per_instance.csv')
      .trim()
      .split('\n')
      .slice(1)
      .map((line) => line.split(',').slice(2, 8).join(' ')),
  ).toEqual([
    'm+hula applied 1 1 unresolved 3',
    'm+swe-agent applied 1 1 resolved 3',
    `"'=<b>" inapplicable 0 0 unresolved 1`,
    'gold applied 1 1 resolved 3',
    'empty empty 0 0 unresolved 1',
  ]);
  expect(read('report/per_issue.csv')).toMatch(
    /^project,model,issue_key,granularity,n_human,n_agent,tp,fp,fn,tn,accuracy,precision,recall,f1,mcc\nteam\/app,m\+hula,PAY-1,package,1,1,1,0,0,0,1,1,1,1,1\n/,
  );
  // One model did not complete the issue, so no average may hold it.
  expect(read('report/per_model.csv').trim().split('\n')).toHaveLength(1);
  expect(read('report/report.html')).toMatch(/opinion of the model j.*scores of 2 changes/s);
  expect(read('report/report.html')).not.toMatch(/<b>|<script|src=|href=/);

  const asked = system.requests.length;
  writeFiles(folder, { 'tests.yml': 'environments:\n  - setup: exit 3\n    test: node --test' });
  expect((await score()).stdout).toMatch(/Tests passed \(resolved\) +- .*Broken environments +1/s);
  expect(read('report/per_instance.csv')).toContain('broken,3,With the reference patch: Set-up failed');
  expect(system.requests).toHaveLength(asked);
}, 240_000);

test('issues are read from a tracker, and a seed fixes the sample', async () => {
  const jira = await startFake('jira');
  onTestFinished(() => jira.stop());
  for (const number of [1, 4])
    jira.comment(jira.addIssue('PAY', { number, body: `Text ${number}` }), 'Fixed by Hello');
  system.configure({ connections: [jira.connection] });
  const draw = async (seed, out) => {
    await cli('mine', '--repo', repo.path, '--project', 'pay', '--size', '1', '--seed', seed, '--out', out);
    return rowsOf(out).map(({ problem_statement }) => problem_statement);
  };
  const first = await draw('7', 'a.jsonl');
  expect(first).toEqual([expect.stringMatching(/^Fix the greeting\nText [14]$/)]);
  expect(await draw('7', 'b.jsonl')).toEqual(first);
  system.configure({});
});

function evaluationOf(scripts, options) {
  const instances = scripts.map((script, index) => {
    const description = randomUUID();
    system.scripts.set(description, script);
    return {
      id: `i${index}`,
      repo: script.repo ?? repo.path,
      base,
      issue: { title: 'Fix the greeting', description },
    };
  });
  const evaluation = {
    get: async (path = '') => (await system.request('GET', `/evaluations/${evaluation.id}${path}`)).body,
    until: (expected) => expect.poll(() => evaluation.get()).toMatchObject(expected),
    requests: () => system.requests.filter(({ taskId }) => taskId.startsWith(evaluation.id)),
    async start(more) {
      const { body } = await system.request('POST', '/evaluations', {
        name: 'run',
        instances,
        strategies: ['bm25'],
        ...options,
        ...more,
      });
      return Object.assign(evaluation, { id: body.id });
    },
  };
  return evaluation.start();
}

test('a trial that runs out of time gets one more try, and a failure does not end the run', async () => {
  const evaluation = await evaluationOf([{ code: neverAnswer }, { code: 'No edits.' }], {
    timeLimit: '8s',
    strategies: ['hula'],
  });
  await evaluation.until({ status: 'done', outcomes: { 'timed-out': 1, failed: 1 } });
  const { tasks } = (await system.request('GET', `/tasks?evaluation=${evaluation.id}&search=-0-`)).body;
  expect(tasks.map(({ outcome }) => outcome)).toEqual(['cancelled', 'cancelled']);
  expect((await evaluation.get('/predictions')).predictions[1]).toMatchObject({
    model_patch: '',
    reason: expect.stringContaining('no usable reply'),
  });
});

test('a repository that cannot be read counts against no model, and holds up no other trial', async () => {
  const later = join(scratchFolder(), 'later');
  const evaluation = await evaluationOf([{ repo: later }, {}], { parallel: 1 });
  await evaluation.until({
    status: 'stopped',
    reason: expect.stringContaining('1 trial could not run'),
    outcomes: { generated: 1, failed: 0 },
  });
  const { predictions } = await evaluation.get('/predictions');
  const [{ patch }] = rowsOf('set.jsonl');
  const instances = ['i0', 'i1'].map((instance_id) => ({
    instance_id,
    repo: repo.path,
    base_commit: base,
    patch,
  }));
  writeFiles(folder, { 'two.json': JSON.stringify(instances), 'half.json': JSON.stringify(predictions) });
  expect((await cli('score', 'two.json', 'half.json')).all).toMatch(
    /has not run: 1 instance.*Generation success +100\.0%/s,
  );

  repo.bareCopy(later);
  await evaluation.start();
  await evaluation.until({ status: 'done', outcomes: { generated: 2 } });
});

test("a trial does not get what a later commit's set-up built", async () => {
  const built = Repo.create({
    ...GREETER,
    'package.json': '{}',
    '.hula.yml': 'setup: cp src/greet.js built.txt',
  });
  const commits = [built.git('rev-parse', 'HEAD'), built.commit({ 'src/greet.js': FIXED })];
  system.scripts.set('Look at the build', {
    code: [calling(shell('cat built.txt')), calling(shell('echo 1 >> README.md'), submit())],
  });
  const instances = commits
    .toReversed()
    .map((id) => ({ id, base: id, repo: built.path, issue: { title: 'Look at the build' } }));
  const evaluation = await evaluationOf([], { instances, parallel: 1, strategies: ['swe-agent'] });
  await evaluation.until({ status: 'done' });
  expect(resultsIn(evaluation.requests().at(-1))[0]).toContain("'Helo '");
});

test('a run stops at its total budget or a refused key, and goes on without repeating a trial', async () => {
  const last = { code: httpError(401, { message: 'Bad key' }) };
  const evaluation = await evaluationOf([{}, {}, {}, last], { parallel: 3, budget: { calls: 2 } });
  await evaluation.until({
    status: 'stopped',
    reason: expect.stringContaining('2 used of 2'),
    outcomes: { generated: 2, failed: 0 },
  });
  await evaluation.start({ budget: {} });
  await evaluation.until({
    status: 'stopped',
    reason: expect.stringContaining('Bad key'),
    outcomes: { generated: 3, failed: 0 },
  });
  last.code = ANSWERS.code;
  await evaluation.start({ budget: {} });
  await evaluation.until({ status: 'done', outcomes: { generated: 4 } });
  expect(evaluation.requests()).toHaveLength(5);
});

test("a run that fills its slots holds up nobody's task, survives a restart of the worker, and can be cancelled", async () => {
  const held = { code: neverAnswer };
  const evaluation = await evaluationOf(Array(18).fill(held), { parallel: 17 });
  await expect.poll(() => evaluation.requests().length).toBeGreaterThanOrEqual(8);
  expect(await (await system.start()).atRest()).toMatchObject({ status: 'review' });
  expect(evaluation.requests()).toHaveLength(8);

  await system.worker.stop();
  held.code = ANSWERS.code;
  await system.startWorker();
  await evaluation.until({ status: 'done', outcomes: { generated: 18 } });

  const endless = await evaluationOf([{ code: neverAnswer }, {}], { parallel: 1 });
  await expect.poll(endless.requests).toHaveLength(1);
  await cli('cancel', endless.id);
  await endless.until({ status: 'stopped', outcomes: { generated: 0, failed: 0 } });
}, 240_000);

test('a run is not shown as stopped before it can be started again', async () => {
  const evaluation = await evaluationOf([{ code: neverAnswer }]);
  await expect.poll(evaluation.requests).toHaveLength(1);
  await system.store.evaluations.close(evaluation.id, 'Recorded, and the workflow has yet to end.');
  expect(await evaluation.get()).toMatchObject({ status: 'running', reason: null });

  await cli('cancel', evaluation.id);
  await evaluation.until({ status: 'stopped', reason: 'It was cancelled.' });
});

test('a trial that someone cancels is not held against its model', async () => {
  const evaluation = await evaluationOf([{ code: neverAnswer }, {}], { parallel: 1 });
  await expect.poll(evaluation.requests).toHaveLength(1);
  await system.task(evaluation.requests()[0].taskId).send('cancel');
  await expect
    .poll(async () => (await system.request('GET', `/evaluations/${evaluation.id}/predictions`)).body)
    .toMatchObject({ predictions: [{ outcome: 'not-run' }, { outcome: 'generated' }] });
});
