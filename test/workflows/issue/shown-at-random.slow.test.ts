import { expect, onTestFinished, test } from 'vitest';
import { FORGE_TOKEN, startFake } from '../../support/fakes/index.ts';
import { runAtRandom } from '../../support/publishing-run.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem(() => ({ FORGE_TOKEN }));

test('each push is what its gate showed, in a short random run', async () => {
  const forge = await startFake('github');
  onTestFinished(() => forge.stop());
  system.configure({
    connections: [forge.connection],
    limits: { readsPerMinute: 100_000, writesPerMinute: 10_000 },
  });
  expect((await runAtRandom(system, forge, 3, 24)).pushes).toBeGreaterThan(1);
}, 240_000);
