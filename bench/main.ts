// `npm run bench` runs the load benchmarks, or those that are named. `steps=CLONE` times the agent's steps
// on that repository. Any other argument is a clone of Django, for the speed of search.

import { measureReads } from './load/reads.ts';
import { measureSteps } from './load/steps.ts';
import { measureStuck } from './load/stuck.ts';
import { measureTasks } from './load/tasks.ts';
import { measureWaiting } from './load/waiting.ts';
import { measureSetup } from './setup.ts';

const PARTS = new Map<string, (repo?: string) => Promise<object>>([
  ['tasks', measureTasks],
  ['steps', measureSteps],
  ['stuck', measureStuck],
  ['waiting', measureWaiting],
  ['reads', measureReads],
  ['setup', measureSetup],
]);

const asked = process.argv.slice(2);
for (const part of asked.length > 0 ? asked : PARTS.keys()) {
  const [name = '', repo] = part.split(/=(.*)/);
  const measure = PARTS.get(name);
  if (measure) console.table(await measure(repo));
  else await import('./locate/speed.ts');
}
