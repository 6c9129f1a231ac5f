// A group can be open while none of its tasks is. What people then say on the issue is meant for the group.
import { type GroupCommandName, needsPerson } from '../../../contracts/groups.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import type { Dispatch } from '../../../contracts/steps.ts';
import { shorten } from '../../../contracts/wording.ts';
import { type GroupState, loadGroupState } from '../../groups/state.ts';
import type { Store } from '../../store/store.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import type { TypedCommand } from '../comment-commands.ts';
import { groupUrlOf } from '../pull-requests/approved.ts';
import { IgnoredComment } from './decide.ts';
import type { IssueContext } from './read-ticket.ts';

interface Sender {
  id: string;
  actor: string;
}

type Payload = Sender & { part?: number; reason?: string };

export async function listOpenGroups(store: Store, tasks: TaskRecord[]): Promise<GroupState[]> {
  const ids = new Set(tasks.flatMap(({ group }) => group ?? []));
  const states = await Promise.all([...ids].map((id) => loadGroupState(store, id)));
  return states.filter(({ group }) => !group.outcome);
}

export async function dispatchToGroup(
  store: Store,
  groupId: string,
  signal: GroupCommandName,
  payload: Payload,
): Promise<Dispatch> {
  // This tells the workflow that the actor is who they say.
  await store.claims.setIfAbsent(groupId, `command:${payload.id}`, payload.actor);
  return { taskId: groupId, signal, payload };
}

export function groupIsOpen({ settings }: IssueContext, id: string): IgnoredComment {
  return new IgnoredComment(
    `[A group](${groupUrlOf(settings, id)}) is open for this issue, so nothing was done. While none of its tasks is open, \`/hula resume\` starts the parts that wait for a person, and \`/hula cancel\` ends it.`,
  );
}

export async function commandGroup(
  context: IssueContext,
  groupState: GroupState,
  { verb, text, id, actor }: TypedCommand & Sender,
): Promise<Dispatch[]> {
  const send = (name: GroupCommandName, payload: Payload): Promise<Dispatch> =>
    dispatchToGroup(context.store, groupState.group.id, name, payload);
  if (verb === 'cancel')
    return [
      {
        ...(await send('cancel', { id, actor, reason: shorten(text, LIMITS.commentText) })),
        readsAgain: true,
      },
    ];

  const waiting = groupState.parts.filter(needsPerson);
  if (verb !== 'resume' || waiting.length === 0) throw groupIsOpen(context, groupState.group.id);
  if (text)
    throw new IgnoredComment(
      'Nothing was done, since a new task takes no hint. Comment `/hula resume` alone, and give yours at its first gate.',
    );
  return Promise.all(
    waiting.map(({ number }) => send('start', { id: `${id}:${number}`, actor, part: number })),
  );
}
