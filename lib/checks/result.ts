import type { Check } from '../../contracts/content.ts';

/** A check's result before its output is stored. */
export interface CheckRun extends Omit<Check, 'log' | 'command'> {
  command?: string;
  output: string;
  /** How much is wrong, so that two failing attempts can be compared. */
  findings: number;
  /** It hung or flooded, so its output is not whole. */
  wasStopped?: boolean;
}

export function skipped(name: string, summary: string, output = ''): CheckRun {
  return { name, status: 'skipped', summary, output, findings: 0 };
}

/** Times and line numbers differ between two runs that fail alike. */
export function withoutNumbers(output: string): string {
  return output.replace(/\d[\d.]*/g, '0');
}
