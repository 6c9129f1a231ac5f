import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { calling } from '../support/agent.ts';
import { programFolder, scratchFolder } from '../support/files.ts';
import { ANSWERS, changeGreeting, FIXED, GREETER } from '../support/greeter.ts';
import { sparePort } from '../support/ports.ts';
import { hula } from '../support/processes.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem();
const run = (args, env = {}, options = {}) => hula(args, { ...system.env, ...env }, options);
const editor = (expression) =>
  join(programFolder({ editor: `sed '${expression}' "$1" > "$1.new" && mv "$1.new" "$1"` }), 'editor');

/** The first command that the output offers under "Next". */
const nextIn = ({ stdout }) => /^Next\n {2}hula (.*?) +#/m.exec(stdout)[1].split(' ');

test('typing the next command each time takes an issue to a branch', async () => {
  const repo = Repo.create(GREETER);
  const issue = iconv.encode('\ufeff# Grüße\r\n\r\ngreet says Helo.\r\n', 'utf-16le');
  const file = join(scratchFolder({ 'issue.md': issue }), 'issue.md');

  const files = await run(['start', '--issue-file', file], {}, { cwd: join(repo.path, 'src') });
  expect(files.stdout).toMatch(/Looking for the files.*Grüße.*src\/greet\.js\n +Holds the greeting/s);
  const plan = await run(nextIn(files));
  expect(plan.stdout).toContain('modify src/greet.js');
  const code = await run(nextIn(plan), { FORCE_COLOR: '1' });
  expect(code.stdout).toContain("\x1b[32m+  return 'Hello ' + name;");

  const id = nextIn(files)[1];
  const done = JSON.parse((await run(['approve', id, '--json'])).stdout);
  expect(done).toMatchObject({
    outcome: 'branched',
    repo: repo.path,
    issue: { title: 'Grüße', description: 'greet says Helo.' },
  });
  expect((await run(['diff', id])).stdout).toBe(repo.git('diff', 'main', done.branch));
  expect((await run(['list', '--status', 'done', '--repo', '.'], {}, { cwd: repo.path })).stdout).toContain(
    `${id}  done: branched`,
  );
});

test('approve names the revision that was shown, never a newer one', async () => {
  const task = await system.start();
  await task.atRest();
  expect((await run(['approve', task.id])).stderr).toContain('--revision: is needed');

  expect((await run(['show', task.id.slice(0, -1)])).stderr).toContain(`Did you mean ${task.id}?`);
  expect((await run(['show', task.id])).stdout).toContain(`${system.api.url}/tasks/${task.id}`);
  await task.decide('revise', { feedback: 'Again' });
  expect(await run(['approve', task.id])).toMatchObject({
    exitCode: 1,
    stderr: 'error: Revision 1 is stale: the latest is 2.',
  });

  await run(['show', task.id, '--revision', '2']);
  expect((await run(['approve', task.id, '--no-wait'])).exitCode).toBe(0);
});

test('a plan is edited in $EDITOR, and a version that is refused is kept', async () => {
  const task = await system.start({ review: ['plan'] });
  await task.atRest();

  const refused = await run(['edit', task.id], {
    EDITOR: editor('s/action: modify/action: fix/'),
    TMPDIR: scratchFolder(),
  });
  expect(refused.stderr).toMatch(/plan\.yml, line 5: steps\.0\.action: must be one of/);
  expect(readFileSync(/--plan (\S+)/.exec(refused.stderr)[1], 'utf8')).toContain('action: fix');

  expect((await run(['edit', task.id], { EDITOR: editor('s/two l/two ls/') })).stdout).toContain('two ls');
  expect((await task.get()).revision).toBe(3);
});

test('questions are answered by number and from a file, and an answer is edited and approved', async () => {
  const ask = (question) => calling(['ask', { question, options: ['Keep it', 'Drop it'] }]);
  const cause = { text: 'A brand.', lines: [{ path: 'src/greet.js', line: 2 }] };
  const plan = [
    ask('The comma?'),
    ask('The name?'),
    calling(['submit', { summary: 'Fine.', cause, answer: 'No.' }]),
  ];
  const task = await system.start({ strategy: 'agent', review: ['plan'], script: { plan } });
  await task.atRest();

  expect((await run(['list', '--mine'])).stdout).toMatch(new RegExp(`${task.id} +question: plan`));
  expect((await run(['review', task.id], {}, { input: '2\nq\n' })).stdout).toMatch(
    /has a question\n {2}The comma\?\n\n {2}1\. Keep it.*Answered: Drop it.*The name\?/s,
  );
  expect((await run(['answer', task.id, '7'])).stderr).toContain('There is no option 7');
  const long = `${'ü\n'.repeat(9_998)}End.`;
  const gate = await run(['answer', task.id, '--feedback-file', '-'], {}, { input: long });
  expect(task.prompts('plan').at(-1)).toContain(long);
  expect(gate.stdout).toMatch(
    /review: answer.*src\/greet\.js:2\n {8}return 'Helo '.*Approving ends the task/s,
  );

  const before = (await task.get()).plan;
  await run(['edit', task.id], { EDITOR: editor('s/answer: No/answer: Not at all/') });
  expect((await task.get()).plan).toEqual({ ...before, answer: 'Not at all.' });
  expect((await run(['approve', task.id])).stdout).toMatch(/done: answered.*Answer\n {2}Not at all\./s);
});

test('files are added by flag, a patch comes from a file, and comments name their line', async () => {
  const script = {
    code: [ANSWERS.code, `ANSWER 1: Now it is two letters.\n\n${changeGreeting('Howdy', 'Hi')}`],
  };
  const task = await system.start({ review: ['files', 'code'], script });
  await task.atRest();
  expect((await run(['edit', task.id, '--add', 'README.md'])).stdout).toContain(
    'README.md\n      Added by the reviewer',
  );
  await run(['approve', task.id]);

  const patch = task.repo.patchFor({ 'src/greet.js': FIXED.replace('Hello', 'Howdy') });
  expect((await run(['edit', task.id, '--patch', '-'], {}, { input: patch })).stdout).toContain(
    "+  return 'Howdy '",
  );
  const { stdout } = await run(['revise', task.id, '-c', 'src/greet.js:2: Shorter']);
  expect(stdout).toContain("+  return 'Hi '");
  expect(stdout).toMatch(
    /Comments\n +src\/greet\.js.*\n +admin: Shorter\n +HULA, in revision \d: Now it is two letters\./,
  );
  expect(task.prompts('code')[1]).toContain('line 2: Shorter');

  const { revision } = await task.atRest();
  expect((await run(['diff', task.id, '--from', String(revision - 1)])).stdout).toMatch(
    /^- {2}return 'Howdy '.*\n\+ {2}return 'Hi '/m,
  );
});

test("another task's id is not taken for a reason or for feedback", async () => {
  const [first, second] = [await system.start(), await system.start()];
  await first.atRest();
  for (const name of ['cancel', 'revise']) {
    expect(await run([name, first.id, second.id])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(`${second.id} is a task`),
    });
  }
  expect(await first.get()).toMatchObject({ status: 'review', revision: 1 });

  await run(['cancel', first.id, 'duplicate', 'of', second.id]);
  expect((await run(['log', first.id])).stdout).toContain(`duplicate of ${second.id}`);
});

test('an empty patch is called empty, and lines removed from the end of one in $EDITOR are no cut', async () => {
  const task = await system.start({ review: ['code'] });
  await task.atRest();
  const send = (input) => run(['edit', task.id, '--patch', '-'], {}, { input });
  expect((await send('')).stderr).toContain('patch: is empty');

  await send(task.repo.patchFor({ 'z.txt': 'one\ntwo\n' }));
  expect((await run(['edit', task.id], { EDITOR: editor('/^+two/d') })).exitCode).toBe(0);
  expect((await run(['diff', task.id])).stdout).toMatch(/@@ -0,0 \+1 @@\n\+one$/);
});

test('review goes through the gates, and back', async () => {
  const task = await system.start();
  const answers = ['a', 'a', 'b', 'plan', 'Think again', 'a', 'a'];
  const { stdout } = await run(['review', task.id], {}, { input: `${answers.join('\n')}\n` });
  expect(stdout).toMatch(/Asked for the plan again: Think again.*done: branched, revision 5/s);
});

test('a spent budget is raised by the command that is offered', async () => {
  const task = await system.start({ review: ['plan'], budget: { calls: 1 } });
  const blocked = await run(['show', task.id, '--follow']);
  expect(nextIn(blocked)).toEqual(['resume', task.id, '--calls', '2']);
  expect((await run(nextIn(blocked))).stdout).toContain('review: plan');
});

test('a mistyped file is fixed by the command that is offered', async () => {
  const task = await system.start({ files: ['src/gret.js'] });
  const offered = nextIn(await run(['show', task.id, '--follow']));
  expect(offered).toEqual(['edit', task.id, '--add', 'PATH']);
  expect((await run(offered.with(-1, 'src/greet.js'))).stdout).toMatch(/review: files.*src\/greet\.js/s);
});

test('code that was written before a block can be read', async () => {
  const script = { code: changeGreeting('Helo', "Hel'lo") };
  const task = await system.start({ review: ['code'], budget: { calls: 3 }, script });
  expect((await task.atRest()).blocked.code).toBe('budget');
  expect((await run(['diff', task.id])).stdout).toContain("+  return 'Hel'lo '");
});

test("a model's text cannot drive the terminal", async () => {
  const files = JSON.stringify({
    files: [{ path: 'src/greet.js', reason: 'Fine\x1b[2J\r\x9breally\u{e0041}' }],
  });
  const task = await system.start({ script: { files } });
  expect((await run(['show', task.id, '--follow'])).stdout).toContain(
    'Fine<U+001b>[2J<U+000d><U+009b>really<U+e0041>',
  );
  const { stdout } = await run(['show', task.id, '--json']);
  expect(stdout).toContain('\\u009breally\\udb40\\udc41');
  expect(JSON.parse(stdout).files).toMatchObject(JSON.parse(files).files);
});

test.each([
  [['start'], {}, 'title: is required'],
  [['start', 'T', '--repo', 'ext::sh'], {}, 'repo: must be'],
  [['start', 'T', '--review', 'plans'], {}, 'review.0: must be one of files, plan, code'],
  [['start', 'T', '--calls', 'many'], {}, '--calls'],
  [['start', '-f', 'nope.md'], {}, 'nope.md: cannot be read: there is no such file'],
  [['start', 'T', '--repo', 'a', '--repo', 'b'], {}, '--repo: was given twice'],
  [['start', 'T', '-d', 'a', '--description=b'], {}, '--description: was given twice'],
  [['start', 'T', '--checks', 'a', '--checks', 'b'], {}, '--checks: was given twice'],
  [['eval', 'score', 'a', 'b', '--out', 'c', '--out', 'd'], {}, '--out: was given twice'],
  [['start', 'T', '--title', 'U'], {}, 'title: was given twice'],
  [['revise', 'a', 'One', '-m', 'Two'], {}, 'feedback: was given twice'],
  [['cancel', 'a', 'One', '--reason', 'Two'], {}, 'reason: was given twice'],
  [['approve', 'a', 'b'], {}, 'too many arguments'],
  [['token', 'revoke', 'a', 'b'], {}, 'too many arguments'],
  [['show', 'nope'], {}, 'There is no task nope'],
  [['list'], { HULA_TOKEN: 'wrong' }, 'HULA_TOKEN'],
  [['list'], { HULA_PORT: 'eighty' }, 'HULA_PORT'],
])('%j %j is a one-line error', async (args, env, words) => {
  const { exitCode, stderr } = await run(args, env);
  expect(exitCode).toBe(1);
  expect(stderr.split('\n')).toEqual([expect.stringContaining(words)]);
});

test('doctor says what is missing', async () => {
  const levels = async (env) => {
    const { stdout, exitCode } = await run(['doctor', '--json'], env);
    return {
      exitCode,
      ...Object.fromEntries(JSON.parse(stdout).findings.map(({ name, level }) => [name, level])),
    };
  };
  expect(await levels({})).toMatchObject({
    exitCode: 0,
    git: 'ok',
    Temporal: 'ok',
    Model: 'ok',
    Service: 'ok',
    Sandbox: 'warning',
  });

  const port = String(await sparePort());
  const broken = { OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1`, HULA_PORT: port };
  expect(await levels(broken)).toMatchObject({ exitCode: 1, Model: 'error', Service: 'warning' });
});
