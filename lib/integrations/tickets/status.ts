// The comments that are edited in place. None of them shows anything that a later comment could approve.
import { actorLabel, POLICY_ACTOR, type TaskEvent } from '../../../contracts/events.ts';
import { inlineText } from '../../../contracts/markdown.ts';
import { subjectOf } from '../../../contracts/rules.ts';
import type { Progress } from '../../../contracts/state.ts';
import { type Blocked, GATES, type Gate, isQuestion } from '../../../contracts/task.ts';
import { shorten } from '../../../contracts/wording.ts';
import type { MessageContext } from './messages.ts';

const QUOTED_CHARACTERS = 300;
const WORK: Record<Progress['stage'], string> = {
  files: 'Choosing the files',
  plan: 'Planning',
  code: 'Writing and checking the code',
  publish: 'Publishing the approved code',
  'pull-request': 'Looking at the pull request',
};
const GATE_LABELS: Record<Gate, string> = { files: 'Files', plan: 'Plan', code: 'Code' };

export interface StatusContext extends MessageContext {
  /** The task's timeline, of which the decisions and the end are read. */
  events: TaskEvent[];
  /** Hides secrets. A text is masked before it is cut, since half a secret is no longer found. */
  mask(text: string): string;
}

function describeState({ task, events, linksOnly, mask }: StatusContext): string {
  const { stage, status, revision, blocked, outcome, pullRequest } = task.progress;
  const place = pullRequest ? ', on the pull request' : '';
  if (status === 'done') {
    const end = events.findLast(({ type }) => type === 'done');
    return end && !linksOnly ? inlineText(mask(end.text)) : `It has ended (${outcome}).`;
  }
  if (status === 'blocked')
    return isQuestion(blocked) ? `Waiting for an answer to its question${place}.` : 'Blocked.';
  if (task.place === 'queued' || task.place === 'offered') return 'Queued behind other tasks.';
  if (status !== 'review') return `${WORK[stage]}.`;
  return stage === 'pull-request'
    ? 'Waiting for its pull request to be reviewed and merged.'
    : `Waiting for review of revision ${revision}, the ${subjectOf(task.progress)}${place}.`;
}

function byWhom(decision: TaskEvent): string {
  return `by ${decision.actor === POLICY_ACTOR ? 'policy' : inlineText(actorLabel(decision))}`;
}

/** `summary` is that of the plan in force. */
export function statusMessage(context: StatusContext, summary = ''): string {
  const { task, url, events, linksOnly, mask, project = '' } = context;
  const { live, pullRequest } = task.progress;
  const approved = GATES.flatMap((gate) => {
    const number = live[gate];
    const approval = events.findLast(({ type, data }) => type === 'approved' && data.revision === number);
    if (!approval) return [];
    const gist = gate === 'plan' && !linksOnly ? inlineText(shorten(mask(summary), QUOTED_CHARACTERS)) : '';
    return `- ${GATE_LABELS[gate]}: [revision ${number}](${url}?revision=${number}), approved ${byWhom(approval)}. ${gist}`.trim();
  });
  const group =
    task.group &&
    `- It is ${task.part ? `part ${task.part}` : 'the plan'} of [a group](${new URL(`../groups/${task.group}`, url)}).`;
  const lines = [
    ...(group ? [group] : []),
    ...approved,
    ...(pullRequest ? [`- It has its [pull request](${pullRequest.url}).`] : []),
  ];
  return [
    `**HULA task [${task.id}](${url})**${project && ` in ${inlineText(project)}`}: ${describeState(context)}`,
    lines.join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

const ENDS_A_WAIT: TaskEvent['type'][] = ['approved', 'revised', 'edited', 'resumed', 'done'];

/** The one line that is left of a gate, a question or a block. Nothing while the task still waits there. */
export function pastMessage(context: StatusContext, event: TaskEvent): string | undefined {
  const { task, url, events, linksOnly, isOneOfSeveral, mask } = context;
  const end = events.find(
    ({ id, type }) => id > event.id && (type === event.type || ENDS_A_WAIT.includes(type)),
  );
  if (!end) return undefined;

  const isAsked = event.type === 'blocked' && isQuestion(event.data as Blocked);
  const outcomes: Partial<Record<TaskEvent['type'], string>> = {
    approved: `Approved ${byWhom(end)}`,
    revised: `Sent back ${byWhom(end)}`,
    edited: `Changed ${byWhom(end)}`,
    resumed: `${isAsked && end.data.feedback ? 'Answered' : 'Resumed'} ${byWhom(end)}`,
    done: `The task has ended (${end.data.outcome})`,
  };
  const outcome = outcomes[end.type] ?? 'Superseded';
  const name = isOneOfSeveral ? ` of ${task.id}` : '';
  const { stage, revision, filesRevision, reason } = event.data;
  if (event.type === 'review-requested')
    return `[Revision ${revision}${name}](${url}?revision=${revision}), the ${filesRevision ? 'files and ' : ''}${stage}. ${outcome}.`;

  const quote = linksOnly ? '' : inlineText(shorten(mask(String(reason)), QUOTED_CHARACTERS));
  return `[${isAsked ? 'Question' : 'Block'}${name}](${url}?view=timeline)${quote ? `: "${quote}"` : '.'} ${outcome}.`;
}
