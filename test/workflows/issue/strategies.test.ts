import { expect, onTestFinished, test } from 'vitest';
import { STRATEGY_PARTS } from '../../../contracts/strategies.ts';
import { calling, greet, resultsIn, SPELLING_TEST, shell, submit, TESTED } from '../../support/agent.ts';
import { FIXED } from '../../support/greeter.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();

test('with no strategy set, an agent with tools writes the code, repairs it and has it pushed', async () => {
  system.configure({ strategy: undefined });
  const code = [
    calling(shell('grep -n Helo src/greet.js')),
    calling(greet('Helo', 'Oi'), ['create', { path: 'test/spelling.sh', content: SPELLING_TEST }], submit()),
  ];
  const task = await system.start({
    repo: Repo.create(TESTED),
    script: { code, repair: calling(greet('Oi', 'Hello'), submit()) },
  });
  await task.decide('approve');

  expect(await task.decide('approve')).toMatchObject({
    strategy: 'swe-agent',
    code: {
      strategy: 'swe-agent',
      stopReason: 'passed',
      chosenAttempt: 2,
      reproduction: { reproduced: true },
    },
  });
  expect(resultsIn(task.requests('code')[1])).toEqual([expect.stringContaining("2:  return 'Helo '")]);
  expect(`${task.repo.git('show', `${(await task.decide('approve')).branch}:src/greet.js`)}\n`).toBe(FIXED);
});

test('a task keeps the parts that its strategy had when it started', async () => {
  // Only the API in this process sees the change. The workflow is a bundle, like a later version.
  const { hula } = STRATEGY_PARTS;
  STRATEGY_PARTS.hula = { ...hula, planner: 'file-list' };
  onTestFinished(() => Object.assign(STRATEGY_PARTS, { hula }));
  const task = await system.start({ strategy: 'hula', review: ['plan'] });

  expect((await task.atRest()).stage).toBe('plan');
  expect(task.requests('plan')).toEqual([]);
});
