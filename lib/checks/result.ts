import type { Check, Finding } from '../../contracts/content.ts';

export interface SourcedFinding extends Finding {
  /** The text of its source line, used to match it after lines have moved. */
  source?: string;
}

/** A check's result before its output is stored. */
export interface CheckRun extends Omit<Check, 'log' | 'command' | 'findings'> {
  command?: string;
  output: string;
  findings: SourcedFinding[];
  /** Whether its findings were in a known format. If not, they are lines of its output. */
  isParsed?: boolean;
  /** The tool may have stopped at its first error. */
  hasGivenUp?: boolean;
  /** It timed out, printed too much or was killed, so its findings are incomplete. */
  wasStopped?: boolean;
}

export function skipped(name: string, summary: string, output = ''): CheckRun {
  return { name, status: 'skipped', summary, output, findings: [] };
}

/** Masks times, addresses, temporary paths and line numbers, which vary between runs of the same failure. */
export function withoutNumbers(text: string): string {
  return text.replace(/\/(tmp|var\/folders)\/\S+|\b[\da-f]{7,}\b|\b(0x[\da-f]+|\d[\d.]*)/gi, '0');
}

/** A key that is stable across a change. */
export function identityOf({ path, message, test }: Finding): string {
  return `${path}: ${test ?? withoutNumbers(message)}`;
}

/** Deduplicates findings for display and counting. Comparisons need the duplicates. */
export function distinct<T extends Finding>(findings: T[]): T[] {
  return [
    ...new Map(
      findings.map((finding, index) => [finding.test ? identityOf(finding) : index, finding]),
    ).values(),
  ];
}

/** Distinguishes a failed test from a test file that failed to load. */
export function isFailedTest({ test, path }: Finding): boolean {
  return test !== null && !path?.endsWith(test.replace(/ \[ .* \]$/, ''));
}
