import { expect, test } from 'vitest';
import { currentWork, warningsAt } from '../../../contracts/events.ts';
import { calling, greet, submit } from '../../support/agent.ts';
import { httpError } from '../../support/greeter.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();

test('the model changes at a gate, and in a long wait, where the agent keeps its conversation', async () => {
  const price = { input: 1, output: 1 };
  system.configure({ models: { second: { api: 'messages', price }, third: { api: 'responses', price } } });
  const limited = httpError(429, { message: 'Slow down' }, { 'retry-after': '3000' });
  const task = await system.start({
    strategy: 'swe-agent',
    review: ['plan', 'code'],
    files: ['src/greet.js'],
    budget: { cost: 5 },
    script: { code: [calling(greet('Helo', 'Hello')), limited, calling(submit())] },
  });

  const { revision, waitingSince } = await task.atRest();
  expect(warningsAt(await task.events(), revision)).toEqual([
    expect.stringContaining('scripted has no price'),
  ]);
  expect((await task.send('resume')).status).toBe(409);
  expect(await task.decide('resume', { model: 'second' })).toMatchObject({
    status: 'review',
    model: 'second',
    revision,
    waitingSince,
  });

  await task.send('approve', { revision });
  await expect.poll(async () => currentWork(await task.events()).doing).toMatch(/^Waiting 50 minutes/);
  await task.send('resume', { model: 'third' });
  expect((await task.atRest()).code.files).toMatchObject([{ path: 'src/greet.js' }]);
  expect(task.requests('code').map(({ body }) => body.model)).toEqual(['second', 'second', 'third']);
  expect(task.requests('code')[2].body.input.at(-1).type).toBe('function_call_output');
});
