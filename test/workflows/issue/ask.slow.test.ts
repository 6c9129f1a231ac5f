import { expect, test } from 'vitest';
import { calling, greet, submit } from '../../support/agent.ts';
import { httpError, neverAnswer } from '../../support/greeter.ts';
import { hula } from '../../support/processes.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();
const explanationsOf = async (task) => (await task.get('/explanations')).explanations;

test('a question on a line or on the whole is answered, and the gate stays as it was', async () => {
  const script = {
    code: { text: 'The sign has two l.', ...calling(greet('Helo', 'Hello'), submit()) },
    ask: ['Because of the sign.', 'It is the smallest fix.', httpError(401, { message: 'Bad key' })],
  };
  const task = await system.start({ strategy: 'agent', review: ['code'], script });
  const { revision, waitingSince } = await task.atRest();

  const asked = await hula(['ask', task.id, 'Why this?', '--at', 'src/greet.js:2'], system.env);
  expect(asked.stdout).toMatch(
    /admin asked about revision 3, src\/greet\.js:2.*The model answers\n +Because of the sign/s,
  );
  expect(task.prompts('ask')[0]).toMatch(
    /The sign has two l.*2> {3}return 'Hello '.*On src\/greet\.js, line 2: Why this\?/s,
  );

  await task.send('ask', { revision: 2, text: 'And the plan?' });
  await task.send('ask', { revision, text: 'And then?' });
  await expect
    .poll(() => explanationsOf(task))
    .toMatchObject([
      { line: 2 },
      { revision: 2, answer: 'It is the smallest fix.' },
      { answer: null, problem: expect.stringContaining('Bad key') },
    ]);
  expect(task.prompts('ask')[1]).toContain('You answered: Because of the sign.');
  expect(task.prompts('ask')[1]).not.toContain('# The change');
  expect(await task.get()).toMatchObject({ status: 'review', revision, waitingSince });

  expect((await task.send('ask', { revision: 9, text: 'Why?' })).body.code).toBe('early');
  expect((await task.send('ask', { revision, text: 'Why?', line: 2 })).body.detail).toBe(
    'path: is needed with a line',
  );
  await task.decide('revise', { feedback: 'Again.' });
  expect(task.prompts('code').at(-1)).not.toContain('Why this?');
});

test('a question on an earlier plan is shown that plan, and no decision waits for the answer', async () => {
  const task = await system.start({ review: ['plan'], script: { ask: neverAnswer } });
  const { revision, plan } = await task.atRest();
  await task.decide('edit', { plan: { ...plan, summary: 'A later idea.' } });
  await task.send('ask', { revision, text: 'Why?' });
  await expect.poll(() => task.requests('ask')).toHaveLength(1);
  expect(task.prompts('ask')[0]).toContain(plan.summary);
  expect(task.prompts('ask')[0]).not.toContain('A later idea.');
  expect(await task.decide('approve')).toMatchObject({ outcome: 'branched' });
  await task.workflow.result();
  expect(await explanationsOf(task)).toMatchObject([{ answer: null, problem: 'The task ended first.' }]);
});
