import type { ChangedFile, Check, CitedLines, Code, Finding, Plan, PlanStep, TestCounts } from './content.ts';
import type { Blocked, Budget, Usage } from './task.ts';

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en-US')} ${noun}${amount === 1 ? '' : 's'}`;
}

export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  // A cut must not leave half of a surrogate pair behind.
  return `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}

/** Characters that hide, that turn the text around them about, or that drive a terminal. */
export const HIDDEN_CHARACTERS = /(?![\t\n\u200c\u200d])[\p{Cc}\p{Cf}\u2028\u2029]/gu;

export function shortHash(commit: string): string {
  return commit.slice(0, 10);
}

export function diffstat(files: ChangedFile[]): string {
  const added = files.reduce((sum, file) => sum + file.added, 0);
  const removed = files.reduce((sum, file) => sum + file.removed, 0);
  return `${count(files.length, 'file')} changed, +${added} -${removed}`;
}

export function elapsed(milliseconds: number): string {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 1) return count(Math.floor(milliseconds / 1000), 'second');
  if (minutes < 120) return count(minutes, 'minute');
  if (minutes < 48 * 60) return count(Math.floor(minutes / 60), 'hour');
  return count(Math.floor(minutes / (24 * 60)), 'day');
}

/** A reason may end with a server's own words, which need not end a sentence. */
export function describeBlock({ reason, advice }: Pick<Blocked, 'reason' | 'advice'>): string {
  return `${reason}${/[.!?:…]["')]?\s*$/.test(reason) ? '' : '.'} ${advice}`;
}

export function placeOf({ path, line }: Finding): string {
  return [path, line].filter((part) => part !== null).join(':');
}

export function describeFinding(finding: Finding): string {
  return [placeOf(finding), finding.test, finding.message].filter(Boolean).join(': ');
}

export function describeCounts({ passed, failed, skipped }: TestCounts): string {
  return Object.entries({ passed, failed, skipped })
    .filter(([kind, amount]) => amount > 0 || kind === 'passed')
    .map(([kind, amount]) => `${amount.toLocaleString('en-US')} ${kind}`)
    .join(', ');
}

/** A check's summary, after its counts. */
export function describeResult({ tests, summary }: Pick<Check, 'tests' | 'summary'>): string {
  return [tests && `Tests: ${describeCounts(tests)}.`, summary].filter(Boolean).join(' ');
}

/** What speaks for an attempt and against it. */
export function describeAttempt({ checks, votes, reproduction }: Code['attempts'][number]): string {
  const failed = checks.filter(({ status }) => status === 'failed').map(({ name }) => name);
  return [
    failed.length > 0 ? `fails ${failed.join(', ')}` : 'fails no check',
    ...(reproduction ? [reproduction.reproduced ? 'fixes a failing test' : 'fixes no failing test'] : []),
    ...(votes ? [count(votes, 'vote')] : []),
  ].join('; ');
}

export function describeLines({ line, endLine = line }: Pick<CitedLines, 'line' | 'endLine'>): string {
  return endLine > line ? `${line}-${endLine}` : String(line);
}

/** What a step's pattern matches. `quote` marks the text that narrows it. */
export function describeMatches(
  { files = [], containing }: PlanStep,
  quote = (text: string): string => `"${text}"`,
): string {
  return `${count(files.length, 'file')}${containing ? ` containing ${quote(containing)}` : ''}`;
}

export const REPRODUCTION_CAVEAT =
  "This ran during the investigation, perhaps with scratch files that were not kept. That it shows the fault is the model's claim.";

export function describeApprovedAnswer(ticket: { linksOnly?: boolean } | null): string {
  return ticket
    ? `Approving posts ${ticket.linksOnly ? 'a link to ' : ''}the answer on the issue and ends the task, with no change.`
    : 'Approving ends the task with this answer, and no change.';
}

/** A plan's lessons, under headings that say whose claim it is that they are followed. */
export function groupLessons({
  lessons = [],
}: Plan): { title: string; lessons: NonNullable<Plan['lessons']> }[] {
  return [
    {
      title: 'Lessons that the plan says it follows',
      lessons: lessons.filter(({ isFollowed }) => isFollowed),
    },
    { title: 'Other lessons for these files', lessons: lessons.filter(({ isFollowed }) => !isFollowed) },
  ].filter((group) => group.lessons.length > 0);
}

export function describeSpending({ usage, budget }: { usage: Usage; budget: Budget }): string {
  const used = (name: 'calls' | 'tokens' | 'minutes'): string =>
    `${Math.round(usage[name]).toLocaleString('en-US')} of ${count(budget[name], name.slice(0, -1))}`;
  const costLimit = budget.cost ? ` of ${budget.cost}` : '';
  const cost =
    usage.cost === null ? [] : [`cost ${usage.cost.toFixed(usage.cost < 0.1 ? 4 : 2)}${costLimit}`];
  return [used('calls'), used('tokens'), used('minutes'), ...cost].join(' · ');
}
