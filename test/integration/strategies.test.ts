import { expect, test } from 'vitest';
import { editBlock } from '../../examples/scripted-model.ts';
import { SPELLING_TEST, TESTED } from '../support/agent.ts';
import { ANSWERS, changeGreeting, GREETER } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem(() => ({ OPENAI_API_KEY: 'the-real-key' }));
const json = JSON.stringify;
const returning = (expression) =>
  editBlock('src/greet.js', "  return 'Helo ' + name;", `  return ${expression}`);
const SYMBOLS = json({ files: [{ path: 'src/greet.js', symbols: ['greet', 'madeUp'] }] });

test('agentless narrows down, drops the unfit, prefers the proven, votes, and shows the runners-up', async () => {
  const code = [
    returning("'Hello ' + name;"),
    returning('"Hello "+name // Spelt right.'),
    returning('`Hello ` + name;'),
    ...Array(3).fill(changeGreeting('Helo', 'Hallo')),
    changeGreeting('Helo', 'Hello, Oi'),
    returning("'Hello ' + (;"),
  ];
  const reproduce = [SPELLING_TEST.replace('Hello', 'Helo'), SPELLING_TEST].map(
    (script) => `${editBlock('repro.sh', '', script.trim())}RUN: sh repro.sh`,
  );
  system.configure({ strategies: { agentless: { candidates: code.length } } });
  const task = await system.start({
    strategy: 'agentless',
    review: ['code'],
    repo: Repo.create(TESTED),
    script: { symbols: SYMBOLS, reproduce, code },
  });

  const review = await task.atRest();
  expect(task.prompts('files')[0]).toContain('src/\n  farewell.js greet.js');
  expect(task.prompts('symbols')[0]).toContain('1: export function greet(name) {');
  expect(review.files).toMatchObject([{ path: 'src/greet.js', symbols: ['greet'] }]);
  expect(task.prompts('reproduce')[1]).toContain('passes before any fix');
  expect(task.requests('code').filter(({ body }) => body.temperature === 0.8)).toHaveLength(code.length - 1);

  const { attempts, chosenAttempt, files, reproduction } = review.code;
  expect(attempts).toHaveLength(6);
  expect(attempts[chosenAttempt - 1].votes).toBe(2);
  expect(await task.get('/diff')).toMatch(/\+ {2}return ['"]Hello ['"]/);
  expect(files).toHaveLength(1);
  expect(reproduction).toMatchObject({ reproduced: true, command: 'sh repro.sh' });
  expect(task.prompts('rank')).toEqual([]);

  const candidate = attempts.findIndex(({ votes }) => votes === 3) + 1;
  expect((await task.decide('edit', { candidate })).code).toMatchObject({
    chosenAttempt: candidate,
    attempts: { length: 6 },
    reproduction: { reproduced: false },
  });
  expect(await task.get('/diff')).toContain("'Hallo '");
});

test('agentless keeps to the budget side by side, pays for no sample twice, and has the model rank a tie', async () => {
  system.configure({ strategies: { agentless: { candidates: 3 } } });
  const code = ['Hello', 'Hi', 'Hey'].map((word) => changeGreeting('Helo', word));
  const script = { reproduce: 'NONE', code, rank: json({ best: 3 }) };
  const task = await system.start({
    strategy: 'agentless',
    review: ['code'],
    files: ['src/greet.js'],
    script,
    budget: { calls: 4 },
  });
  expect(await task.atRest()).toMatchObject({ blocked: { code: 'budget' }, usage: { calls: 4 } });

  expect(await task.decide('resume', { budget: { calls: 6 } })).toMatchObject({
    status: 'review',
    code: { chosenAttempt: 3 },
  });
  expect(task.prompts('rank')[0].match(/^## Candidate/gm)).toHaveLength(3);
});

test('autocoderover is pointed at a method by the failing test, searches in rounds, and retries a bad format', async () => {
  const rows = [
    { test: 'greets', passed: false, lines: { 'src/greet.js': [2], 'src/names.js': [3] } },
    { test: 'trims', passed: true, lines: { 'src/names.js': [3] } },
  ];
  const repo = Repo.create({
    ...GREETER,
    'src/names.js': 'export class Names {\n  tidy(name) {\n    return name.trim();\n  }\n}\n',
    'rows.jsonl': rows.map((row) => json(row)).join('\n'),
    '.hula.yml': 'coverage: cp rows.jsonl "$HULA_COVERAGE_FILE"\n',
  });
  const search = [
    json({ searches: [{ class: 'Names' }, { method: 'nope' }] }),
    json({ searches: [{ method: 'tidy', class: 'Names' }, { code: 'Helo' }] }),
    SYMBOLS,
  ];
  const script = { search, code: ['--- a/src/greet.js\n@@ -1 +1 @@', ANSWERS.code] };
  const task = await system.start({
    strategy: 'autocoderover',
    review: ['code'],
    repo,
    failingTests: ['greets'],
    script,
  });

  expect(await task.atRest()).toMatchObject({
    files: [{ symbols: ['greet'] }],
    code: { stopReason: 'passed' },
  });
  const [first, second, third] = task.prompts('search');
  expect(first).toContain('- 1.00 greet, src/greet.js:2\n- 0.71 Names.tidy, src/names.js:3');
  expect(second).toMatch(/2\t {2}tidy\(name\) \{\n```.*Nothing found/s);
  expect(third).toMatch(/Nothing found.*name\.trim\(\).*src\/greet\.js:2, in greet/s);
});

test('bm25 retrieves to its limit and asks once, and with the files given it is the oracle', async () => {
  system.configure({ strategies: { bm25: { tokens: 500 } } });
  const repo = Repo.create({
    ...GREETER,
    'src/long.js': `// greet\n${'// filler\n'.repeat(200)}`,
    '.hula.yml': 'checks: [{ name: lint, run: "! grep Hello src/*" }]',
  });
  const task = await system.start({ strategy: 'bm25', review: ['code'], repo });
  expect(await task.atRest()).toMatchObject({
    files: [{ path: 'src/greet.js' }],
    code: { stopReason: 'unrepairable' },
    usage: { calls: 1 },
  });

  const oracle = await system.start({
    strategy: 'bm25',
    review: ['code'],
    repo,
    files: ['src/long.js', 'src/nope.js'],
    script: { code: 'No idea.' },
  });
  expect(await oracle.atRest()).toMatchObject({
    files: [{ path: 'src/long.js' }],
    blocked: { code: 'model-unusable' },
    usage: { calls: 1 },
  });
  expect(oracle.prompts()[0]).not.toContain('function greet');
});

const AGENT = `
const ask = async (content) => {
  const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { authorization: 'Bearer ' + process.env.OPENAI_API_KEY },
    body: JSON.stringify({ model: 'a-dearer-one', n: 9, messages: [{ role: 'user', content }] }),
  });
  return (await response.json()).choices[0].message.content;
};
const fs = await import('node:fs');
const prompt = fs.readFileSync(process.env.HULA_PROMPT_FILE, 'utf8');
fs.appendFileSync('runs.txt', process.env.OPENAI_API_KEY.slice(0, 6) + '\\n');
fs.writeFileSync('src/greet.js', fs.readFileSync('src/greet.js', 'utf8').replace('Helo', await ask(prompt)));
fs.writeFileSync(process.env.HULA_SUMMARY_FILE, await ask(prompt + ' Sum up.'));
`;

test("an external agent works through the task's relay, which holds the key and stops it at the budget", async () => {
  const request = { strategy: 'external', review: ['code'], files: ['src/greet.js'], budget: { calls: 2 } };
  const refusal = await system.request('POST', '/tasks', {
    ...request,
    repo: '/repo',
    issue: { title: 'Title' },
  });
  expect(refusal.body.code).toBe('no-agent');

  system.configure({ strategies: { external: { run: 'node agent.mjs' } } });
  const task = await system.start({
    ...request,
    repo: Repo.create({ ...GREETER, 'agent.mjs': AGENT }),
    script: { code: ['Hello', 'Hello', 'Spelt it.'] },
  });
  expect(await task.atRest()).toMatchObject({ blocked: { code: 'budget' }, usage: { calls: 2 } });

  expect((await task.decide('resume', { budget: { calls: 4 } })).code).toMatchObject({
    notes: 'Spelt it.',
    outsidePlan: ['runs.txt'],
  });
  expect(await task.get('/diff')).toMatch(/\+relay-\n\+relay-\n.*\+ {2}return 'Hello '/s);
  const [{ body, headers, prompt }] = task.requests('code');
  expect([body.model, body.n, headers.authorization]).toEqual(['scripted', undefined, 'Bearer the-real-key']);
  expect(prompt).toContain('Spell Hello with two l');

  system.configure({ strategies: { external: { run: 'no-such-agent' } } });
  expect((await (await system.start(request)).atRest()).blocked).toMatchObject({
    code: 'agent-failed',
    reason: expect.stringContaining('no-such-agent'),
  });
});

test('a person chooses the checks at the start, and again at the gate', async () => {
  const repo = Repo.create({
    ...GREETER,
    '.hula.yml': json({
      checks: [
        { name: 'lint', run: 'true' },
        { name: 'slow', run: 'true' },
        { name: 'docs', run: 'false', paths: ['docs'] },
      ],
    }),
  });
  const task = await system.start({
    review: ['code'],
    repo,
    checks: ['lint'],
    script: { code: [ANSWERS.code, changeGreeting('Hello', 'Hi')] },
  });
  const results = ({ checks }) => checks.slice(1).map(({ name, status }) => `${name} ${status}`);

  expect(results(await task.atRest())).toEqual(['lint passed', 'slow skipped']);
  expect(results(await task.decide('edit', { checks: ['slow'] }))).toEqual(['lint skipped', 'slow passed']);
  expect(results(await task.decide('revise', { feedback: 'Shorter.' }))).toEqual([
    'lint skipped',
    'slow passed',
  ]);
});
