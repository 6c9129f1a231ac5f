import type { Sighting, Wording } from './sighting.ts';

const NOT_DONE: Wording = {
  kind: 'step-not-done',
  one: 'The plan has a step for this file, and the change leaves it alone.',
};

export function findStepsNotDone(untouched: string[]): Sighting[] {
  return untouched.map((path) => ({ wording: NOT_DONE, path }));
}
