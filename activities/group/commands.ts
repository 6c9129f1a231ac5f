import { actorLabel, UNNAMED_ACTOR } from '../../contracts/events.ts';
import { GROUP_COMMANDS, type GroupCommandName, whyPartIsFixed } from '../../contracts/groups.ts';
import { validate } from '../../contracts/validation.ts';
import { type GroupState, loadGroupState } from '../../lib/groups/state.ts';
import type { RecordContext } from '../wrap.ts';
import { saveWithEvents } from './history.ts';

/** `key` stands for a command that has no id of its own. */
export async function takeGroupCommand(
  { store, id }: RecordContext,
  name: GroupCommandName,
  payload: unknown,
  key: string,
): Promise<void> {
  const groupState = await loadGroupState(store, id);
  const { group } = groupState;
  const parsed = validate<GroupCommand>(GROUP_COMMANDS[name], payload ?? {});
  const { id: commandId, actor: given = UNNAMED_ACTOR } = parsed.ok ? parsed.value : {};
  const event = { key: commandId ? `command:${commandId}` : key, commandId };
  if (group.decisions.history.some((earlier) => earlier.key === event.key)) return;

  const isVerified = !!commandId && (await store.claims.find(id, `command:${commandId}`)) === given;
  const actor = actorLabel({ actor: given, verified: isVerified });
  const result = parsed.ok
    ? decide(groupState, name, { ...parsed.value, actor: given, isVerified })
    : { refusal: parsed.message };
  await saveWithEvents(
    store,
    group,
    'refusal' in result
      ? { ...event, actor, text: result.refusal, isRefusal: true }
      : { ...event, actor, ...result },
  );
}

interface GroupCommand {
  id?: string;
  actor?: string;
  part?: number;
  reason?: string;
}

/** Changes the group's decisions, unless it refuses. */
function decide(
  { group: { decisions, outcome }, parts }: GroupState,
  name: GroupCommandName,
  { actor, isVerified, part: number = 0, reason = '' }: GroupCommand & { actor: string; isVerified: boolean },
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
  return {
    text: name === 'drop' ? `Dropped part ${number}. ${reason}`.trim() : `Asked for part ${number} to start.`,
  };
}
