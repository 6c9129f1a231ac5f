import { describeGroupStatus, type GroupOutcome, needsPerson } from '../../contracts/groups.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { inlineText } from '../../contracts/markdown.ts';
import type { Dispatch } from '../../contracts/steps.ts';
import { shorten } from '../../contracts/wording.ts';
import { addPart } from '../../lib/groups/create.ts';
import { dueOutcomeOf, loadGroupState } from '../../lib/groups/state.ts';
import { groupViewOf } from '../../lib/groups/view.ts';
import { groupUrlOf } from '../../lib/integrations/pull-requests/approved.ts';
import { InputError } from '../../lib/system/errors.ts';
import { startInputOf } from '../../lib/tasks/dispatch.ts';
import type { RecordContext } from '../wrap.ts';
import { noteMilestones, saveWithEvents } from './history.ts';

const ENDINGS: Record<GroupOutcome, string> = {
  merged: 'Every part is merged.',
  finished: 'The parts are finished, and not all of them are merged.',
  answered: 'The issue is answered, with no change.',
  cancelled: 'The group is cancelled.',
};

/** What a group's workflow has to do now. */
export interface GroupWork {
  /** The parts whose turn has come. */
  due: number[];
  /** The tasks to start or cancel. */
  dispatches: Dispatch[];
  /** Changes whenever there is something to say on the issue or the pull requests. */
  news: string;
  outcome: GroupOutcome | null;
  /** Markdown for the Temporal UI. */
  details: string;
}

export async function readGroup(context: RecordContext): Promise<GroupWork> {
  const { store, id } = context;
  const groupState = await loadGroupState(store, id);
  const { group, tasks, parts } = groupState;
  const { cancelled } = group.decisions;
  await noteMilestones(store, groupState);

  const dispatches: Dispatch[] = [];
  for (const task of tasks.filter(({ progress }) => progress.status !== 'done')) {
    const taskId = task.id;
    const summary = `${task.part ? `Part ${task.part}` : 'The overall plan'}: ${shorten(task.progress.title, 80)}`;
    if (task.firstRunId === null)
      dispatches.push({ taskId, start: await startInputOf(store, task), summary });
    if (cancelled) {
      const reason = shorten(`The group was cancelled. ${cancelled.reason}`.trim(), LIMITS.commentText);
      const payload = { id: 'group-cancelled', actor: cancelled.actor, reason };
      // The task's timeline shows a sender as verified only if the command is on its own record.
      if (cancelled.isVerified) await store.commands.record(taskId, { ...payload, name: 'cancel' });
      dispatches.push({ taskId, signal: 'cancel', payload });
    }
  }

  const outcome = group.outcome ?? dueOutcomeOf(groupState);
  const links = parts.map((part) => part.tasks.at(-1)?.progress.pullRequest?.number ?? '');
  const held = parts
    .filter(needsPerson)
    .map(({ number, state, tasks }) => `${state} ${number}:${tasks.length}`);
  return {
    due: parts.flatMap(({ number, isDue }) => (isDue ? number : [])),
    dispatches,
    news: links.some(Boolean) || held.length > 0 || outcome ? JSON.stringify([links, held, outcome]) : '',
    outcome,
    details: await describe(context, outcome),
  };
}

async function describe(
  { store, id, latestSettings }: RecordContext,
  outcome: GroupOutcome | null,
): Promise<string> {
  const view = await groupViewOf(store, latestSettings(), id);
  const lines = view.parts.map(({ number, title, state, note, task }) => {
    const pullRequest = view.tasks.find((other) => other.id === task)?.pullRequest;
    const facts = [
      note && inlineText(shorten(note, 200)),
      task && `Task \`${task}\`.`,
      pullRequest && `<${pullRequest.url}>`,
    ];
    return `${number}. ${inlineText(shorten(title, 80))}: **${state}**. ${facts.filter(Boolean).join(' ')}`;
  });
  return [
    `### ${describeGroupStatus({ ...view, outcome })}`,
    lines.join('\n') || `The task \`${view.tasks[0]?.id}\` makes the overall plan.`,
    `[Open this group in HULA](${groupUrlOf(latestSettings(), id)})`,
  ].join('\n\n');
}

/** Makes a part's task. One that the settings refuse stops the part, and not the group. */
export async function openPart({ store, id, readSettings }: RecordContext, number: number): Promise<void> {
  const groupState = await loadGroupState(store, id);
  const { group } = groupState;
  const part = groupState.parts[number - 1];
  try {
    const task = part?.isDue ? await addPart(store, readSettings(), groupState, part) : part?.tasks.at(-1);
    if (task)
      await saveWithEvents(store, group, { key: task.id, text: `Started part ${number} as ${task.id}.` });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    group.decisions.problems[number] = error.message;
    const text = `Part ${number} could not be started. ${error.message}`;
    await saveWithEvents(store, group, { key: text, text });
  }
}

export async function noteOnGroup({ store, id }: RecordContext, text: string): Promise<void> {
  await saveWithEvents(store, (await loadGroupState(store, id)).group, { key: text, text });
}

export async function closeGroup({ store, id }: RecordContext, outcome: GroupOutcome): Promise<void> {
  const { group } = await loadGroupState(store, id);
  await saveWithEvents(store, { ...group, outcome }, { key: 'done', text: ENDINGS[outcome] });
}
