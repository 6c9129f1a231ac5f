import type { Entry } from './transcript.ts';

const REMEMBERED_STEPS = 30;
const REPEATS = { warning: 3, end: 5 };
const FAILURES_IN_A_ROW = 6;

export const LOOP_WARNING =
  'You have now done this same thing, on the same files and with the same result, several times. ' +
  'Do something else. If you cannot go on, submit, and say what is missing.';

function repeatsOf(signatures: Entry['signature'][]): number {
  const last = signatures.at(-1);
  return last ? signatures.slice(-REMEMBERED_STEPS).filter((signature) => signature === last).length : 0;
}

/** A signature covers the files too, so an edit that is made and undone again and again is a repeat as well. */
export function isRepeating(signatures: Entry['signature'][]): boolean {
  return repeatsOf(signatures) >= REPEATS.warning;
}

/** Says why an agent is to be stopped, or nothing if it may go on. */
export function whyStuck(signatures: Entry['signature'][]): string | undefined {
  if (repeatsOf(signatures) >= REPEATS.end)
    return `it went in circles, and took the same step ${REPEATS.end} times`;
  const latest = signatures.slice(-FAILURES_IN_A_ROW);
  const isFailing = latest.length === FAILURES_IN_A_ROW && latest.every((signature) => signature === null);
  return isFailing ? `${FAILURES_IN_A_ROW} of its steps in a row could not be carried out` : undefined;
}
