import type { Check, Finding } from '../../contracts/content.ts';
import type { ParsedFinding } from '../environment/output/findings.ts';
import type { Need } from '../environment/output/needs.ts';

/** What the environment lacks. */
export interface Cause {
  kind: Need['kind'] | 'workspace';
  /** With the remedy. Equal wherever the same thing is missing. */
  text: string;
}

export interface SourcedFinding extends ParsedFinding {
  /** Why the test could not run, if the output says. */
  cause?: Cause;
  /** The text of its source line, used to match it after lines have moved. */
  source?: string;
}

/** A check's result before its output is stored. */
export interface CheckRun extends Omit<Check, 'log' | 'command' | 'findings' | 'preexisting'> {
  command?: string;
  output: string;
  findings: SourcedFinding[];
  preexisting?: SourcedFinding[];
  /** What may have kept it from running. */
  causes?: Cause[];
  /** Whether its findings were in a known format. If not, they are lines of its output. */
  isParsed?: boolean;
  /** The tool may have stopped at its first error. */
  hasGivenUp?: boolean;
  /** It timed out, printed too much or was killed, so its findings are incomplete. */
  wasStopped?: boolean;
  /** Only the tests near the change ran. */
  isPartial?: boolean;
  /** How long its command ran. */
  milliseconds?: number;
  /** The check that builds what this one needs, if it failed just before. */
  failedBuild?: string;
  /** Its command was never started, for want of this. */
  obstacle?: 'sandbox' | 'setup';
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

/** A test's own name, without its file, class or suite. */
export function shortNameOf(test: string): string {
  const name = test.replace(/ \([\w.]+\).*$| \[ .* \]$/, '');
  return name.split(/::| [>›] /).at(-1) ?? name;
}

const MOST_LISTED_FINDINGS = 50;

/** Findings as people and the API see them. Plain lines of output are left to the log. */
export function listed(
  { isParsed }: CheckRun,
  findings: Finding[],
  clean: (text: string) => string,
  most = MOST_LISTED_FINDINGS,
): Finding[] {
  return distinct(findings)
    .filter(({ path }) => isParsed || path)
    .slice(0, most)
    .map(({ path, line, message, test }) => ({
      path,
      line,
      message: clean(message),
      test: test && clean(test),
    }));
}
