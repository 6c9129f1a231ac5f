// `npm run bench` runs the load benchmarks, or those that are named. `steps=CLONE` times the agent's steps
// on that repository. Any other argument is a clone of Django, for the speed of search.

import { existsSync } from 'node:fs';
import { measureReads } from './load/reads.ts';
import { measureSteps } from './load/steps.ts';
import { measureStuck } from './load/stuck.ts';
import { measureTasks } from './load/tasks.ts';
import { measureWaiting } from './load/waiting.ts';
import { measureSearch } from './locate/speed.ts';
import { measureSetup } from './setup.ts';

const PARTS = new Map<string, (repo?: string) => Promise<object>>([
  ['tasks', measureTasks],
  ['steps', measureSteps],
  ['stuck', measureStuck],
  ['waiting', measureWaiting],
  ['reads', measureReads],
  ['setup', measureSetup],
]);

function benchmarkFor(argument: string): () => Promise<object> {
  const [name = '', repo] = argument.split(/=(.*)/);
  const measure = PARTS.get(name);
  if (measure) return () => measure(repo);
  if (existsSync(argument)) return () => measureSearch(argument);
  console.error(`${argument} is neither a clone of Django nor one of: ${[...PARTS.keys()].join(', ')}.`);
  process.exit(2);
}

const asked = process.argv.slice(2);
for (const measure of (asked.length > 0 ? asked : [...PARTS.keys()]).map(benchmarkFor))
  console.table(await measure());
