import type { Group } from '../../contracts/groups.ts';
import type { Settings } from '../config/settings.ts';
import { temporalUrlOf } from '../config/temporal.ts';
import { highestBudget } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import { summaryOf } from '../tasks/view.ts';
import { loadGroupState, statusOf } from './state.ts';

export async function groupViewOf(store: Store, settings: Settings, id: string): Promise<Group> {
  const groupState = await loadGroupState(store, id);
  const { group, lead, plan } = groupState;
  const tasks = await Promise.all(groupState.tasks.map((task) => summaryOf(store, settings, task)));
  return {
    id,
    title: lead.progress.title,
    status: statusOf(groupState),
    outcome: group.outcome,
    requester: lead.requester,
    repos: group.repos.map(({ repo }) => repo),
    ticket: tasks[0]?.ticket ?? null,
    plan:
      plan && group.revision
        ? { task: lead.id, revision: group.revision, summary: plan.summary, interface: plan.interface }
        : null,
    parts: groupState.parts.map(({ tasks, isDue: _, ...part }) => ({
      ...part,
      task: tasks.at(-1)?.id ?? null,
    })),
    tasks,
    budget: tasks.map(({ budget }) => budget).reduce(highestBudget),
    usage: await store.ledger.usageOfGroup(id),
    history: group.decisions.history.map(({ key: _, ...event }) => event),
    temporalUrl: temporalUrlOf(settings, id),
    createdAt: group.createdAt,
  };
}
