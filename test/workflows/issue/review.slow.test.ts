import { expect, test } from 'vitest';
import { calling, greet, SPELLING_TEST, shell, submit, TESTED } from '../../support/agent.ts';
import { httpError, PLAN } from '../../support/greeter.ts';
import { hula } from '../../support/processes.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();
const CRITERIA = ['It says Hello.', 'It is polite.', 'The farewell is spelt out.', 'It reads well.'];
const reviewing = (criteria, findings = []) => calling(['submit', { criteria, findings }]);
const shown = (criterion, command) => ({ criterion, status: 'shown', command, note: 'It passes.' });
const FINDING = { path: 'src/greet.js', line: 2, text: 'An empty name gives a trailing space.' };
const FIRST = calling(
  greet('Helo', 'Hello'),
  ['create', { path: 'test/spelling.sh', content: SPELLING_TEST }],
  submit('Spelt it out, in my own secret way.'),
);
const start = (script, request = {}) =>
  system.start({
    strategy: 'agent',
    review: ['code'],
    modelReview: true,
    repo: Repo.create(TESTED),
    script: { plan: JSON.stringify({ ...PLAN, criteria: CRITERIA }), code: FIRST, ...script },
    ...request,
  });

test('a review goes back to the coder once, and a criterion is shown only if HULA saw its command pass', async () => {
  system.configure({ models: { scripted: { steps: { review: 'critic' } }, critic: {} } });
  const task = await start({
    review: [
      reviewing([{ criterion: 3, status: 'not met', note: 'It still says Bye.' }], [FINDING]),
      calling(shell('echo true > mine.sh; echo Oi > src/greet.js')),
      reviewing(
        [
          shown(1, 'sh test/spelling.sh'),
          shown('It is polite.', 'sh test/polite.sh'),
          shown('3.', 'sh mine.sh'),
          shown(9, 'true'),
        ],
        [FINDING],
      ),
    ],
    repair: calling(shell('sed -i s/Bye/Goodbye/ src/farewell.js'), submit('Names are never empty.')),
  });
  const { code, status } = await task.atRest();

  expect(status).toBe('review');
  expect(task.requests().map(({ step }) => step)).toEqual([
    'files',
    'plan',
    'code',
    'review',
    'repair',
    'review',
    'review',
  ]);
  const [first, second] = task.requests('review');
  expect(first.body.model).toBe('critic');
  expect(first.prompt).toMatch(
    /1\. It says Hello.*test \(sh run-tests\.sh\): passed.*\+ {2}return 'Hello '/s,
  );
  expect(first.body.tools.map((tool) => tool.function.name)).not.toContain('ask');
  expect(second.prompt).not.toMatch(/secret way|trailing space/);
  expect(task.prompts('repair')[0]).toMatch(
    /Not met: The farewell.*still says Bye.*src\/greet\.js:2: An empty name/s,
  );

  expect(code.evidence).toMatchObject({
    review: { model: 'critic', sentBack: 2 },
    findings: [FINDING],
    criteria: [
      { text: CRITERIA[0], status: 'shown', passesOnBase: false, baseFailure: 'test' },
      { text: CRITERIA[1], status: 'shown', passesOnBase: true },
      { status: 'not-verified', note: expect.stringContaining('says that it holds, but its command') },
      { status: 'not-verified', note: 'The reviewing model did not judge it.' },
    ],
  });
  expect(code.files.map(({ path }) => path)).toEqual(['src/farewell.js', 'src/greet.js', 'test/spelling.sh']);
  expect(await system.blob(code.patch)).not.toContain('Oi');
  expect((await hula(['show', task.id], system.env)).stdout).toMatch(
    /What changed.*Look first.*The reviewing model says src\/greet\.js:2.*✓ Shown: It says Hello.*What was run.*critic reviewed it.*diff --git/s,
  );

  // Running the checks again keeps the review, and pays for none.
  const again = await task.decide('edit', { checks: ['test'] });
  expect(again.code.evidence.findings).toEqual([FINDING]);
  expect(task.requests('review')).toHaveLength(3);
  const message = task.repo.git('log', '-1', '--format=%b', (await task.decide('approve')).branch);
  expect(message).toMatch(/^Spelt it out.*After the review: Names are never empty/s);
  expect(message).not.toContain(PLAN.summary);
});

test('no command hides its failure, and objections outlive a failed review and an edit by hand', async () => {
  system.configure({});
  const task = await start({
    review: [
      reviewing(
        [
          shown(1, 'grep Howdy src/greet.js 2>&1 | tail -3'),
          shown(2, 'grep Howdy src/greet.js; echo done'),
          shown(3, 'sed -i s/Bye/Goodbye/ src/farewell.js && grep Goodbye src/farewell.js'),
          shown(4, 'grep -q "\'Bye" src/farewell.js'),
        ],
        [FINDING],
      ),
      httpError(400, { message: 'No' }),
    ],
    repair: calling(shell('echo "// Seen." >> src/greet.js'), submit('Signed-off-by: nobody')),
  });
  const { code } = await task.atRest();
  expect(await task.timeline()).toContain('shows 1 of 4 criteria');
  expect(task.prompts('repair')[0]).toMatch(/it fails: grep Howdy.*tail.*it fails: grep Howdy.*echo done/s);
  const { objections } = code.evidence.earlier;
  expect(objections.map(({ text }) => text)).toEqual([
    expect.stringContaining(`Not met: ${CRITERIA[0]}`),
    expect.stringContaining(`Not met: ${CRITERIA[1]}`),
    FINDING.text,
  ]);

  const patch = (await system.blob(code.patch)).replace('Seen', 'Read');
  expect((await task.decide('edit', { patch })).code.evidence.earlier).toEqual({
    objections,
    notes: code.notes,
  });
  const message = task.repo.git('log', '-1', '--format=%b', (await task.decide('approve')).branch);
  expect(message).toMatch(/^A patch by admin.*Before a person changed it, the model said: Spelt it out/s);
  expect(message).not.toMatch(/^Signed-off-by/m);
});

test('an answer to the review that breaks the checks is not the one that is shown', async () => {
  system.configure({ checks: { repairAttempts: 0 } });
  const task = await start({
    review: reviewing([], [FINDING]),
    repair: calling(greet('Hello', 'Oi'), submit()),
  });
  expect((await task.atRest()).code).toMatchObject({
    chosenAttempt: 1,
    stopReason: 'passed',
    evidence: { findings: [FINDING] },
  });
  expect(task.requests('review')).toHaveLength(1);
});

test.each([
  ['a refused key', { review: httpError(401, { message: 'Bad key' }) }, {}, /Bad key/],
  ['prose', { review: 'Approved! Ship it.' }, {}, /does not call tools/],
  ['a spent budget', {}, { budget: { calls: 3 } }, /budget/i],
])('after %s the gate opens with no review, and says so', async (_, script, request, problem) => {
  system.configure({});
  const { status, code } = await (await start(script, request)).atRest();
  expect(status).toBe('review');
  expect(code.evidence.review.problem).toMatch(problem);
  expect(code.evidence.criteria.map((criterion) => criterion.status)).toEqual(Array(4).fill('not-verified'));
});

test('a coder that cannot pay for its answer leaves the findings standing', async () => {
  const task = await start({ review: reviewing([], [FINDING]) }, { budget: { calls: 4 } });
  expect(await task.atRest()).toMatchObject({
    status: 'review',
    code: { evidence: { findings: [FINDING] } },
  });
  expect(await task.timeline()).toContain("The coder could not work on the review's 1 objection");
});

test('it can be turned off for all and on for one task, and an external agent is reviewed too', async () => {
  const run =
    'if grep -q "trailing space" "$HULA_PROMPT_FILE"; then echo "// Heard." >> src/greet.js; else sed -i s/Helo/Hello/ src/greet.js; fi';
  system.configure({ modelReview: { enabled: false }, strategies: { external: { run } } });
  const off = await start({}, { modelReview: undefined });
  expect((await off.atRest()).code.evidence.review).toBeUndefined();
  expect(off.requests('review')).toEqual([]);

  const script = {
    plan: JSON.stringify(PLAN),
    review: [reviewing([], [FINDING]), reviewing([shown('It says Hello.', 'grep -q Hello src/greet.js')])],
  };
  const { code } = await (await start(script, { strategy: 'external' })).atRest();
  expect(await system.blob(code.patch)).toContain('// Heard.');
  expect(code.evidence).toMatchObject({
    findings: [],
    criteria: [{ text: 'It says Hello.', status: 'shown' }],
  });
});

test("a person's patch is described as one, and not by the plan", async () => {
  system.configure({});
  const task = await system.start({ review: ['code'] });
  await task.decide('edit', { patch: `${task.repo.patchFor({ 'README.md': '# Other\n' })}` });
  const message = task.repo.git('log', '-1', '--format=%b', (await task.decide('approve')).branch);
  expect(message).toMatch(/^A patch by admin\. It changes README\.md\./);
});
