import {
  type Check,
  type ChosenFile,
  type Code,
  type Finding,
  type Revision,
  verdictOf,
} from '../../contracts/content.ts';
import { actorLabel, POLICY_ACTOR, SYSTEM_ACTOR, type TaskEvent } from '../../contracts/events.ts';
import { DEFAULT_PRIORITY } from '../../contracts/priority.ts';
import type { Thread } from '../../contracts/review.ts';
import { type Blocked, isQuestion, type Task, type TaskSummary } from '../../contracts/task.ts';
import {
  count,
  describeAttempt,
  describeFinding,
  describeResult,
  describeSpending,
  diffstat,
  shortHash,
} from '../../contracts/wording.ts';
import { colour, indented, plain } from '../terminal.ts';
import { renderSummary } from './render-summary.ts';

const SHOWN_FINDINGS = 10;

const CHECK_MARKS: Record<Check['status'], string> = {
  passed: colour.green('✓'),
  failed: colour.red('✗'),
  skipped: colour.yellow('-'),
};

export function statusOf(task: TaskSummary): string {
  const { status, stage, outcome, blocked, hasAnswer, queuePosition, pendingFiles } = task;
  if (status === 'done') return `done: ${outcome}`;
  if (queuePosition) return `queued: number ${queuePosition}`;
  if (stage === 'pull-request' && status === 'review') return 'pull request open';
  const files = pendingFiles && status === 'review' ? 'files and ' : '';
  return `${isQuestion(blocked) ? 'question' : status}: ${files}${hasAnswer ? 'answer' : stage}`;
}

export function renderHeader(task: Task, serviceUrl: string): string {
  const { base, usage, budget } = task;
  const behind = base?.behind ? colour.yellow(` (${count(base.behind, 'commit')} behind)`) : '';
  const at = base
    ? `,${plain(base.branch ? ` ${base.branch}` : '')} at ${shortHash(base.commit)}${behind}`
    : '';
  const reviewers = task.reviewers.map((name) =>
    task.unableReviewers.includes(name) ? `${name} (cannot decide)` : name,
  );
  const spent = [
    describeSpending(task),
    ...(budget.cost && usage.cost === null && usage.calls > 0
      ? ['cost not counted: the model has no price']
      : []),
    ...(task.group ? ['of a budget that the whole group spends'] : []),
  ];

  return [
    colour.bold(plain(task.title)),
    `  Task      ${task.id} (${statusOf(task)}, revision ${task.revision})`,
    ...(task.priority === DEFAULT_PRIORITY ? [] : [`  Priority  ${task.priority}`]),
    ...(reviewers.length > 0 ? [`  For       ${plain(reviewers.join(', '))}`] : []),
    `  Source    ${plain(task.repo)}${at}`,
    ...(task.issue.attachments
      ? [`  Attached  ${plain(task.issue.attachments.map(({ name }) => name).join(', '))}`]
      : []),
    ...(task.group ? [`  Group     ${task.group}${task.part ? `, part ${task.part}` : ''}`] : []),
    `  Spent     ${spent.join(', ')}`,
    ...(task.ticket ? [`  Issue     ${plain(task.ticket.url)}`] : []),
    `  Page      ${serviceUrl}/tasks/${task.id}`,
    ...(task.temporalUrl ? [`  Temporal  ${task.temporalUrl}`] : []),
  ].join('\n');
}

export function renderFiles(files: ChosenFile[]): string {
  const lines = files.flatMap(({ path, reason, symbols }) => [
    `  ${colour.cyan(plain(path))}${symbols?.length ? `  ${plain(symbols.join(', '))}` : ''}`,
    ...(reason ? [indented(reason, 6)] : []),
  ]);
  return [colour.bold('Files'), ...(lines.length > 0 ? lines : ['  None.'])].join('\n');
}

export function renderPendingFiles({ files, pendingFiles }: Task): string {
  return `${renderFiles(files)}\n${colour.yellow(`Approving the plan approves these files too (revision ${pendingFiles}).`)}`;
}

export function renderBlocked(blocked: Blocked): string {
  const { code, reason, advice, options = [] } = blocked;
  if (!isQuestion(blocked))
    return [colour.red(`Blocked (${code})`), indented(reason, 2), indented(advice, 2)].join('\n');

  const choices = options.map((option, index) => `  ${index + 1}. ${indented(option, 5).trimStart()}`);
  return [`${colour.yellow('The agent has a question')}\n${indented(reason, 2)}`, choices.join('\n')]
    .filter(Boolean)
    .join('\n\n');
}

export function renderDiff(patch: Buffer): string {
  let isInHunk = false;
  return plain(patch.toString('utf8'))
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => {
      if (line.startsWith('diff --git ')) isInHunk = false;
      if (line.startsWith('@@')) isInHunk = true;
      if (!isInHunk) return colour.bold(line);
      const paint = { '@': colour.cyan, '+': colour.green, '-': colour.red }[line[0] ?? ''];
      return paint ? paint(line) : line;
    })
    .join('\n');
}

export function renderCheck(check: Omit<Check, 'command' | 'log'>): string {
  const { name, status, findings, preexisting = [] } = check;
  const result = describeResult(check);
  const list = (all: Finding[], depth: number): string[] =>
    [...all.slice(0, SHOWN_FINDINGS).map(describeFinding), ...(all.length > SHOWN_FINDINGS ? ['…'] : [])].map(
      (line) => indented(line, depth),
    );
  const old = preexisting.length > 0 ? [indented('On the base too:', 6), ...list(preexisting, 8)] : [];
  return [
    `  ${CHECK_MARKS[status]} ${plain(name)} ${status}${result && `: ${plain(result)}`}`,
    ...list(findings, 6),
    ...old.map((line) => colour.dim(line)),
  ].join('\n');
}

function renderAttempts({ attempts, chosenAttempt }: Code): string[] {
  if (attempts.length < 2) return [];
  const lines = attempts.map(
    (attempt, index) =>
      `    ${index + 1}: ${plain(describeAttempt(attempt))}${index + 1 === chosenAttempt ? ' (shown)' : ''}`,
  );
  return [
    ...lines,
    colour.dim('  See another with `diff --attempt N`, and take it with `edit --candidate N`.'),
  ];
}

export async function renderCode(code: Code, read: (blob: string) => Promise<Buffer>): Promise<string> {
  const { checks, attempts, reproduction, push } = code;
  const attempt = attempts.length > 1 ? ` This is attempt ${code.chosenAttempt} of ${attempts.length}.` : '';

  return [
    renderSummary(code),
    '',
    renderDiff(await read(code.patch)),
    '',
    colour.bold(`${push ? 'The whole pull request: ' : ''}${diffstat(code.files)}`),
    ...(push
      ? [
          '',
          renderDiff(await read(push.patch)),
          '',
          colour.bold(`Approving pushes this to the branch: ${diffstat(push.files)}`),
        ]
      : []),
    '',
    colour.bold('Checks'),
    ...checks.map(renderCheck),
    `  ${verdictOf(code)}${attempt}`,
    ...renderAttempts(code),
    '',
    (reproduction.reproduced ? colour.green : colour.yellow)(plain(reproduction.summary)),
    ...[...reproduction.tests, ...(reproduction.command ? [`Run with: ${reproduction.command}`] : [])].map(
      (line) => indented(line, 2),
    ),
  ].join('\n');
}

export function renderComments(threads: Thread[]): string {
  const lines = threads.flatMap(({ path, line, author, text, answers }) => [
    `  ${colour.cyan(plain(line ? `${path}:${line}` : path))}`,
    indented(`${author}: ${text}`, 6),
    ...answers.map((answer) => indented(`HULA, in revision ${answer.revision}: ${answer.text}`, 6)),
  ]);
  return [colour.bold('Comments'), ...lines].join('\n');
}

export function renderRevisionHead({ number, author, summary, superseded }: Revision): string {
  return colour.bold(
    plain(`Revision ${number} by ${author}: ${summary}${superseded ? ' (superseded)' : ''}`),
  );
}

export function renderEvent(event: TaskEvent): string {
  const who =
    [SYSTEM_ACTOR, POLICY_ACTOR].includes(event.actor) && event.verified ? '' : `${actorLabel(event)}: `;
  const text = plain(who + event.text);
  const isDetail = ['model-call', 'tool-call', 'step'].includes(event.type);
  const alert = isQuestion(event.data as Blocked) ? colour.yellow : colour.red;
  const paint = ['blocked', 'refused'].includes(event.type) ? alert : isDetail ? colour.dim : String;
  return `${colour.dim(new Date(event.at).toTimeString().slice(0, 8))} ${paint(text)}`;
}
