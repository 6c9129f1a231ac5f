import { actorLabel, SYSTEM_ACTOR } from '../../contracts/events.ts';
import type { GroupEvent } from '../../contracts/groups.ts';
import type { GroupState } from '../../lib/groups/state.ts';
import type { GroupRecord } from '../../lib/store/groups.ts';
import type { Store } from '../../lib/store/store.ts';

const REMEMBERED_EVENTS = 500;

type NewEvent = Omit<GroupEvent, 'at' | 'actor'> & { key: string; at?: string; actor?: string };

const isNew = ({ decisions }: GroupRecord, { key }: NewEvent): boolean =>
  !decisions.history.some((earlier) => earlier.key === key);

/** Saves the group with events. One with the key of an earlier one is not added again. */
export async function saveWithEvents(store: Store, group: GroupRecord, ...events: NewEvent[]): Promise<void> {
  const added = events
    .filter((event) => isNew(group, event))
    .map((event) => ({ at: new Date().toISOString(), actor: SYSTEM_ACTOR, ...event }));
  const history = [...group.decisions.history, ...added].slice(-REMEMBERED_EVENTS);
  await store.groups.save({ ...group, decisions: { ...group.decisions, history } });
}

/** Copies the parts' pull requests and ends from their timelines. */
export async function noteMilestones(store: Store, { group, parts }: GroupState): Promise<void> {
  const events: (NewEvent & { at: string })[] = [];
  for (const { number, tasks } of parts)
    for (const { id } of tasks)
      for (const event of await store.timeline.list(id, { types: ['pull-request-opened', 'done'] }))
        events.push({
          key: `${id}:${event.id}`,
          at: event.at,
          actor: actorLabel(event),
          text: `Part ${number}: ${event.text}`,
        });
  if (events.some((event) => isNew(group, event)))
    await saveWithEvents(store, group, ...events.sort((a, b) => a.at.localeCompare(b.at)));
}
