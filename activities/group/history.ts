import { SYSTEM_ACTOR } from '../../contracts/events.ts';
import type { GroupEvent } from '../../contracts/groups.ts';
import type { GroupRecord } from '../../lib/store/groups.ts';
import type { Store } from '../../lib/store/store.ts';

const REMEMBERED_EVENTS = 500;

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
