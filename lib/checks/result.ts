import type { Check, Finding } from '../../contracts/content.ts';

export interface SourcedFinding extends Finding {
  /** The text of its line, by which it is known again after the lines have moved. */
  source?: string;
}

/** A check's result before its output is stored. */
export interface CheckRun extends Omit<Check, 'log' | 'command' | 'findings'> {
  command?: string;
  output: string;
  findings: SourcedFinding[];
  /** Whether its findings were in a known format. If not, they are lines of its output. */
  isParsed?: boolean;
  /** It may have stopped at its first fault. */
  hasGivenUp?: boolean;
  /** It hung, flooded or was killed, so its findings are not all. */
  wasStopped?: boolean;
}

export function skipped(name: string, summary: string, output = ''): CheckRun {
  return { name, status: 'skipped', summary, output, findings: [] };
}

/** Times, addresses, temporary names and line numbers differ between two runs that fail alike. */
export function withoutNumbers(text: string): string {
  return text.replace(/\/(tmp|var\/folders)\/\S+|\b[\da-f]{7,}\b|\b(0x[\da-f]+|\d[\d.]*)/gi, '0');
}

/** The same for a finding before and after a change. */
export function identityOf({ path, message, test }: Finding): string {
  return `${path}: ${test ?? withoutNumbers(message)}`;
}

/** For showing and counting. Comparing needs the repeats. */
export function distinct<T extends Finding>(findings: T[]): T[] {
  return [
    ...new Map(
      findings.map((finding, index) => [finding.test ? identityOf(finding) : index, finding]),
    ).values(),
  ];
}

/** A file of tests that did not load is no test that ran and failed. */
export function isFailedTest({ test, path }: Finding): boolean {
  return test !== null && !path?.endsWith(test.replace(/ \[ .* \]$/, ''));
}
