import { expect, onTestFinished, test } from 'vitest';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import { ACTIONS, runAtRandom } from '../support/publishing-run.ts';
import { useSystem } from '../support/system.ts';

const [RUNS, STEPS] = [12, 50];
const firstSeed = Number(process.env.CRASH_SEED ?? 1) * 100;
const system = useSystem(() => ({ FORGE_TOKEN }));

test('each push is what its gate showed, in long random runs', {
  timeout: RUNS * STEPS * 5_000,
}, async () => {
  const forge = await startFake('github');
  onTestFinished(() => forge.stop());
  system.configure({
    connections: [forge.connection],
    limits: { readsPerMinute: 100_000, writesPerMinute: 10_000 },
  });

  const runs = [];
  while (runs.length < RUNS) runs.push(await runAtRandom(system, forge, firstSeed + runs.length, STEPS));
  const pushes = runs.reduce((sum, run) => sum + run.pushes, 0);
  console.log(`${RUNS * STEPS} steps, ${pushes} pushes`);
  expect(new Set(runs.flatMap(({ story }) => story))).toEqual(new Set(ACTIONS));
  expect(pushes).toBeGreaterThan(3 * RUNS);
});
