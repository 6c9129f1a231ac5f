import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { warningsAt } from '../../../contracts/events.ts';
import { calling, greet, resultsIn, shell, submit } from '../../support/agent.ts';
import { httpError } from '../../support/greeter.ts';
import { hula } from '../../support/processes.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';
import { RECIPE, UNUSUAL } from '../../support/unusual-repo.ts';

const system = useSystem();

const cli = (...words) => hula(words, { ...system.env, HULA_URL: system.api.url });
const offer = (recipe) => calling(['submit', { recipe, explanation: 'They need a generated file.' }]);
const SHOW_NAME = shell('cat "$NAME_FILE"');
const FIX = calling(greet('Helo', 'Hello'), submit());

/** The role is not shown the issue, so its script is found by a file's name. */
function scriptedRepo(script, files) {
  const marker = randomUUID();
  system.scripts.set(marker, script);
  const repo = Repo.create({ ...UNUSUAL, [marker]: '', ...files });
  const start = (review) =>
    system.start({ repo, review, script, strategy: 'agent', issue: { key: randomUUID() } });
  return { repo, start };
}

test('the agent proposes a recipe, and tasks use it from its approval on', async () => {
  const script = {
    setup: [
      calling(['ask', { question: 'Which suite matters?' }]),
      offer({ checks: [{ name: 'tests', run: 'echo ok' }] }),
      calling(['try_recipe', { recipe: stringify(RECIPE) }], SHOW_NAME),
      calling(['submit', { last_tried: true, explanation: 'They need a generated file.' }]),
    ],
    code: FIX,
  };
  const { repo, start } = scriptedRepo(script);
  const task = await start(['plan', 'code']);
  expect((await task.atRest()).blocked).toMatchObject({ code: 'question', reason: 'Which suite matters?' });
  const { stage, revision } = await task.decide('resume', { feedback: 'All of spec/' });
  expect(stage).toBe('plan');
  expect(task.prompts('setup')[0]).toContain('No command that runs the tests was found');
  expect(task.prompts('setup')[1]).toContain('All of spec/');
  expect(resultsIn(task.requests('setup')[3]).slice(1)).toEqual([
    expect.stringContaining('No test check shows a passing test'),
    expect.stringMatching(/^The tests run with it.*1 passed, 1 failed/s),
    expect.stringContaining('Ada'),
  ]);
  const [recipe] = (await system.request('GET', `/recipes?repo=${repo.path}`)).body.recipes;
  expect(recipe).toMatchObject({ status: 'proposed', task: task.id, config: stringify(RECIPE) });
  const approval = expect.stringContaining(`hula recipes approve ${recipe.id}`);
  expect(warningsAt(await task.events(), revision)).toEqual([approval]);

  const early = await start(['code']);
  const unchecked = await early.atRest();
  expect(unchecked.checks.map(({ name }) => name)).toEqual(['syntax']);
  expect(warningsAt(await early.events(), unchecked.revision)).toEqual([approval]);
  expect(early.requests('setup')).toEqual([]);

  const approve = () => cli('recipes', 'approve', recipe.id).then(() => calling(SHOW_NAME));
  script.code = [calling(SHOW_NAME), { from: approve }, FIX];
  const passing = [{ name: 'syntax' }, { name: 'tests', status: 'passed', tests: { passed: 2, failed: 0 } }];
  const { checks, code } = await task.decide('approve');
  expect(checks).toMatchObject(passing);
  expect(code.files).toMatchObject([{ path: 'src/greet.js' }]);
  expect(resultsIn(task.requests('code')[2]).map((text) => text.includes('Ada'))).toEqual([false, true]);
  expect((await early.decide('edit', { checks: ['syntax'] })).checks).toMatchObject(passing);
});

test('a task goes on without a recipe, a vain attempt is not repeated, and doctor tries again', async () => {
  const script = { setup: httpError(400, { message: 'Not today' }), code: FIX };
  const { checks, ...rest } = RECIPE;
  const { repo, start } = scriptedRepo(script, { '.hula.yml': stringify({ checks }) });
  const finish = async () => {
    const task = await start(['code']);
    expect(await task.atRest()).toMatchObject({ stage: 'code', status: 'review' });
    return task;
  };
  expect(await (await finish()).timeline()).toMatch(/goes on with no recipe.*Not today/);

  script.setup = offer(undefined);
  const warm = await start(['files', 'plan']);
  await warm.idle();
  expect((await warm.decide('approve')).stage).toBe('plan');
  expect(warm.prompts('setup')).toEqual([
    expect.stringMatching(/The check "tests" is skipped.*ERR_INVALID_ARG/s),
  ]);
  expect((await finish()).requests('setup')).toEqual([]);

  script.setup = offer(rest);
  const { stdout, exitCode, all } = await cli('doctor', '--repo', repo.path, '--fix');
  expect(exitCode, all).toBe(0);
  const [, id] = /recipes approve (\w+)/.exec(stdout);
  expect((await cli('recipes', 'show', id, '--yaml')).stdout).toBe(stringify(rest).trim());
  await system.request('POST', `/recipes/${id}/approve`);
  expect((await cli('doctor', '--repo', repo.path)).stdout).toContain('1 passed, 1 failed');
});
