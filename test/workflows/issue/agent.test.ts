import { expect, test } from 'vitest';
import { warningsAt } from '../../../contracts/events.ts';
import { calling, greet, resultsIn, SPELLING_TEST, shell, submit, TESTED } from '../../support/agent.ts';
import { ANSWERS, FIXED, PLAN } from '../../support/greeter.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();
const WITH_AN_OLD_FAILURE = {
  ...TESTED,
  'run-tests.sh':
    'n=0; for t in test/*.sh; do n=$((n+1)); sh $t || { printf "not "; code=1; }; echo "ok $n - keeps $(basename $t .sh)"; done; echo 1..$n; exit $code\n',
  'test/old.sh': 'exit 1\n',
};
const extendsRequest = (later, earlier) => {
  expect(later.body.tools).toEqual(earlier.body.tools);
  expect(later.body.messages.slice(0, earlier.body.messages.length)).toEqual(earlier.body.messages);
};

test('by default an agent investigates, asks, plans, codes and amends, and each role keeps its conversation', async () => {
  system.configure({ strategy: undefined, modelReview: undefined });
  const reproduction = 'grep -n Helo src/greet.js';
  const plan = {
    ...PLAN,
    cause: { text: 'A letter is missing.', lines: [{ path: 'src/greet.js', line: 2 }], reproduction },
    criteria: ['It says Hello.'],
    assumptions: ['English stays.'],
  };
  const script = {
    files: [
      { text: 'Only greet has it.', ...calling(shell(reproduction), shell('echo scratch > scratch.txt')) },
      calling(['ask', { question: 'Hello or Hi?', options: ['Hello', 'Hi'] }]),
      calling(['submit', { files: [{ path: 'src/*.js', reason: 'Words.' }], assumptions: ['Both say it.'] }]),
    ],
    plan: [
      calling(['submit', { ...plan, cause: { ...plan.cause, lines: [{ path: 'src/greet.js', line: 9 }] } }]),
      calling(['submit', plan]),
    ],
    code: [
      calling(
        greet('Helo', 'Oi'),
        ['create', { path: 'test/spelling.sh', content: SPELLING_TEST }],
        submit(),
      ),
      calling(shell('echo more >> README.md'), submit('Said more.\nANSWER 1: Added a line.')),
    ],
    repair: calling(greet('Oi', 'Hello'), submit()),
  };
  const task = await system.start({ repo: Repo.create(WITH_AN_OLD_FAILURE), script });

  expect(await task.atRest()).toMatchObject({
    strategy: 'agent',
    blocked: { code: 'question', reason: 'Hello or Hi?', options: ['Hello', 'Hi'] },
  });
  expect((await task.send('resume', { feedback: 'Yes.', question: 'An earlier one?' })).body.code).toBe(
    'stale',
  );
  expect((await task.send('approve', { revision: 0 })).body.detail).toContain('the agent has a question');
  const answer = { feedback: 'Hello, as on the sign.', question: 'Hello or Hi?' };
  const { files, revision } = await task.decide('resume', answer);
  expect(warningsAt(await task.events(), revision)).toEqual(['The agent assumes: Both say it.']);
  expect(files.map(({ path }) => path)).toEqual(['src/farewell.js', 'src/greet.js']);
  extendsRequest(task.requests('files')[2], task.requests('files')[1]);
  expect(task.prompts('files')[2]).toContain('Answer: Hello, as on the sign.');

  expect((await task.decide('approve', { feedback: 'Leave the farewell.' })).plan.cause).toEqual({
    text: 'A letter is missing.',
    lines: [{ path: 'src/greet.js', line: 2, quote: "  return 'Helo ' + name;" }],
    reproduction: { command: reproduction, output: expect.stringContaining("2:  return 'Helo '") },
  });
  extendsRequest(task.requests('plan')[0], task.requests('files')[2]);
  expect(task.prompts('plan')[0]).toMatch(/Leave the farewell.*# Approved files/s);
  expect(resultsIn(task.requests('plan')[1]).at(-1)).toContain('the file has only 3 lines');

  expect((await task.decide('approve')).code).toMatchObject({
    strategy: 'agent',
    stopReason: 'passed',
    chosenAttempt: 2,
    evidence: { review: { model: 'scripted' } },
    files: [{ path: 'src/greet.js' }, { path: 'test/spelling.sh' }],
  });
  const [briefing] = task.prompts('code');
  for (const known of [
    'A letter is missing',
    'English stays',
    'as on the sign',
    'Only greet has it',
    'keeps old',
  ])
    expect(briefing).toContain(known);
  expect(briefing).not.toContain('Bye');

  const { code } = await task.decide('revise', {
    comments: [{ path: 'README.md', line: 1, text: 'Say more.' }],
  });
  expect(code).toMatchObject({ notes: 'Said more.', answers: [{ text: 'Added a line.' }] });
  extendsRequest(task.requests('code')[1], task.requests('repair')[0]);
  expect(`${task.repo.git('show', `${(await task.decide('approve')).branch}:src/greet.js`)}\n`).toBe(FIXED);
});

test('with no gates nobody is asked, and yet an answer waits for a person', async () => {
  const script = {
    files: [calling(['ask', { question: 'Which?' }]), ANSWERS.files],
    plan: JSON.stringify({ answer: 'It is spelt so on purpose.' }),
  };
  const task = await system.start({ strategy: 'agent', review: [], script });

  expect(await task.atRest()).toMatchObject({
    stage: 'plan',
    status: 'review',
    plan: { answer: 'It is spelt so on purpose.', steps: [] },
  });
  expect(task.prompts('files')[0]).toContain('state your assumption');
  const empty = await task.send('edit', { revision: 2, plan: { summary: 'Nothing.', steps: [] } });
  expect(empty.body.detail).toContain('has no steps');
  expect(await task.decide('approve')).toMatchObject({ status: 'done', outcome: 'answered', branch: null });
  expect(task.repo.branches()).toEqual(['main']);
});
