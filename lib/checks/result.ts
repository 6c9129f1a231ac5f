import type { Check } from '../../contracts/content.ts';

/** A check's result before its output is stored. */
export interface CheckRun extends Omit<Check, 'log'> {
  output: string;
  /** How much is wrong, so that two failing attempts can be compared. */
  findings: number;
}

export function skipped(name: string, summary: string, output = ''): CheckRun {
  return { name, status: 'skipped', summary, output, findings: 0 };
}
