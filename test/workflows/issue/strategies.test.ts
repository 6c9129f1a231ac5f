import { expect, onTestFinished, test } from 'vitest';
import { STRATEGY_PARTS } from '../../../contracts/strategies.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();

test('a task keeps the parts that its strategy had when it started', async () => {
  // Only the API in this process sees the change. The workflow is a bundle, like a later version.
  const { hula } = STRATEGY_PARTS;
  STRATEGY_PARTS.hula = { ...hula, planner: 'file-list' };
  onTestFinished(() => Object.assign(STRATEGY_PARTS, { hula }));
  const task = await system.start({ strategy: 'hula', review: ['plan'] });

  expect((await task.atRest()).stage).toBe('plan');
  expect(task.requests('plan')).toEqual([]);
});
