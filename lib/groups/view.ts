import type { Group } from '../../contracts/groups.ts';
import type { Settings } from '../config/settings.ts';
import { temporalUrlOf } from '../config/temporal.ts';
import { highestBudget } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import { summaryOf } from '../tasks/view.ts';
import { loadStanding, statusOf } from './standing.ts';

export async function groupViewOf(store: Store, settings: Settings, id: string): Promise<Group> {
  const standing = await loadStanding(store, id);
  const { group, lead, plan } = standing;
  const tasks = await Promise.all(standing.tasks.map((task) => summaryOf(store, settings, task)));
  return {
    id,
    title: lead.progress.title,
    status: statusOf(standing),
    outcome: group.outcome,
    requester: lead.requester,
    repos: group.repos.map(({ repo }) => repo),
    ticket: tasks[0]?.ticket ?? null,
    plan:
      plan && group.revision
        ? { task: lead.id, revision: group.revision, summary: plan.summary, interface: plan.interface }
        : null,
    parts: standing.parts.map(({ tasks, isDue: _, ...part }) => ({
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
