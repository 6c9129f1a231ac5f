// `npm run bench` runs the load benchmarks, or those that are named. Any other argument is a clone of Django, for the speed of search.

import { measureReads } from './load/reads.ts';
import { measureStuck } from './load/stuck.ts';
import { measureTasks } from './load/tasks.ts';
import { measureWaiting } from './load/waiting.ts';
import { measureSetup } from './setup.ts';

const PARTS = new Map([
  ['tasks', measureTasks],
  ['stuck', measureStuck],
  ['waiting', measureWaiting],
  ['reads', measureReads],
  ['setup', measureSetup],
]);

const asked = process.argv.slice(2);
for (const name of asked.length > 0 ? asked : PARTS.keys()) {
  const measure = PARTS.get(name);
  if (measure) console.table(await measure());
  else await import('./locate/speed.ts');
}
