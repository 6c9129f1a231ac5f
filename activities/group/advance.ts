import { actorLabel, SYSTEM_ACTOR, UNNAMED_ACTOR } from '../../contracts/events.ts';
import {
  describeGroupStatus,
  GROUP_COMMANDS,
  type GroupCommandName,
  type GroupEvent,
  type GroupOutcome,
  whyPartIsFixed,
} from '../../contracts/groups.ts';
import { inlineText } from '../../contracts/markdown.ts';
import type { Dispatch } from '../../contracts/steps.ts';
import { validate } from '../../contracts/validation.ts';
import { shorten } from '../../contracts/wording.ts';
import { addPart } from '../../lib/groups/create.ts';
import { dueOutcomeOf, loadStanding, type Standing } from '../../lib/groups/standing.ts';
import { groupViewOf } from '../../lib/groups/view.ts';
import { groupUrlOf } from '../../lib/integrations/pull-requests/approved.ts';
import type { GroupRecord } from '../../lib/store/groups.ts';
import type { Store } from '../../lib/store/store.ts';
import { InputError } from '../../lib/system/errors.ts';
import { startInputOf } from '../../lib/tasks/dispatch.ts';
import type { RecordContext } from '../wrap.ts';

const REMEMBERED_EVENTS = 500;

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

/** Saves the group with an event. An event with the same key is not added again. */
export async function saveWithEvent(
  store: Store,
  group: GroupRecord,
  event: Omit<GroupEvent, 'at' | 'actor'> & { key: string; actor?: string },
): Promise<void> {
  const { history } = group.decisions;
  const added = history.some(({ key }) => key === event.key)
    ? []
    : [{ at: new Date().toISOString(), actor: SYSTEM_ACTOR, ...event }];
  const decisions = { ...group.decisions, history: [...history, ...added].slice(-REMEMBERED_EVENTS) };
  await store.groups.save({ ...group, decisions });
}

export async function readGroup(context: RecordContext): Promise<GroupWork> {
  const { store, id } = context;
  const standing = await loadStanding(store, id);
  const { group, tasks, parts } = standing;
  const { cancelled } = group.decisions;

  const dispatches: Dispatch[] = [];
  for (const task of tasks.filter(({ progress }) => progress.status !== 'done')) {
    const taskId = task.id;
    const summary = `${task.part ? `Part ${task.part}` : 'The overall plan'}: ${shorten(task.progress.title, 80)}`;
    if (task.firstRunId === null)
      dispatches.push({ taskId, start: await startInputOf(store, task), summary });
    if (cancelled) {
      const reason = shorten(`The group was cancelled. ${cancelled.reason}`.trim(), 2_000);
      const payload = { id: 'group-cancelled', actor: cancelled.actor, reason };
      // The task's timeline shows a sender as verified only if the command is on its own record.
      if (cancelled.isVerified) await store.commands.record(taskId, { ...payload, name: 'cancel' });
      dispatches.push({ taskId, signal: 'cancel', payload });
    }
  }

  const outcome = group.outcome ?? dueOutcomeOf(standing);
  const links = parts.map((part) => part.tasks.at(-1)?.progress.pullRequest?.number ?? '');
  const needs = parts.flatMap(({ number, state, tasks }) =>
    state === 'held' ? `${number}:${tasks.length}` : [],
  );
  return {
    due: parts.flatMap(({ number, isDue }) => (isDue ? number : [])),
    dispatches,
    news: links.some(Boolean) || needs.length > 0 || outcome ? JSON.stringify([links, needs, outcome]) : '',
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
  const standing = await loadStanding(store, id);
  const { group } = standing;
  const part = standing.parts[number - 1];
  try {
    const task = part?.isDue ? await addPart(store, readSettings(), standing, part) : part?.tasks.at(-1);
    if (task)
      await saveWithEvent(store, group, { key: task.id, text: `Started part ${number} as ${task.id}.` });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    group.decisions.problems[number] = error.message;
    const text = `Part ${number} could not be started. ${error.message}`;
    await saveWithEvent(store, group, { key: text, text });
  }
}

/** `key` stands for a command that has no id of its own. */
export async function takeGroupCommand(
  { store, id }: RecordContext,
  name: GroupCommandName,
  payload: unknown,
  key: string,
): Promise<void> {
  const standing = await loadStanding(store, id);
  const { group } = standing;
  const parsed = validate<Said>(GROUP_COMMANDS[name], payload ?? {});
  const { id: commandId, actor: given = UNNAMED_ACTOR } = parsed.ok ? parsed.value : {};
  const event = { key: commandId ? `command:${commandId}` : key, commandId };
  if (group.decisions.history.some((earlier) => earlier.key === event.key)) return;

  const isVerified = !!commandId && (await store.claims.find(id, `command:${commandId}`)) === given;
  const actor = actorLabel({ actor: given, verified: isVerified });
  const result = parsed.ok
    ? decide(standing, name, { ...parsed.value, actor: given, isVerified })
    : { refusal: parsed.message };
  await saveWithEvent(
    store,
    group,
    'refusal' in result
      ? { ...event, actor, text: result.refusal, isRefusal: true }
      : { ...event, actor, ...result },
  );
}

interface Said {
  id?: string;
  actor?: string;
  part?: number;
  reason?: string;
}

/** Changes the group's decisions, unless it refuses. */
function decide(
  { group: { decisions, outcome }, parts }: Standing,
  name: GroupCommandName,
  { actor, isVerified, part: number = 0, reason = '' }: Said & { actor: string; isVerified: boolean },
): { text: string } | { refusal: string } {
  if (outcome || decisions.cancelled) return { refusal: `The group has ended (${outcome ?? 'cancelled'}).` };
  if (name === 'cancel') {
    decisions.cancelled = { actor, isVerified, reason };
    return { text: `Cancelled the group. ${reason}`.trim() };
  }

  const part = parts[number - 1];
  if (!part)
    return {
      refusal: parts.length > 0 ? `The parts are 1 to ${parts.length}.` : 'The plan is not approved yet.',
    };
  const refusal = whyPartIsFixed(part, name);
  if (refusal) return { refusal };

  delete decisions.problems[number];
  decisions.dropped = [
    ...decisions.dropped.filter((other) => other !== number),
    ...(name === 'drop' ? [number] : []),
  ];
  if (name === 'start') decisions.starts[number] = part.tasks.length + 1;
  return { text: name === 'drop' ? `Dropped part ${number}.` : `Asked for part ${number} to start.` };
}

export async function noteOnGroup({ store, id }: RecordContext, text: string): Promise<void> {
  await saveWithEvent(store, (await loadStanding(store, id)).group, { key: text, text });
}

export async function closeGroup({ store, id }: RecordContext, outcome: GroupOutcome): Promise<void> {
  const { group } = await loadStanding(store, id);
  await saveWithEvent(store, { ...group, outcome }, { key: 'done', text: ENDINGS[outcome] });
}
