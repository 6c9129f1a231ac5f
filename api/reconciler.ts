import { setTimeout as sleep } from 'node:timers/promises';
import { listConnections } from '../lib/config/connections.ts';
import { messageOf } from '../lib/system/errors.ts';
import type { Services } from './services.ts';

const SWEEP_EVERY_MS = 3_000;
const REVIVE_EVERY_MS = 3_600_000;
/** Temporal's lists lag behind, so each sweep looks back over the one before. */
const OVERLAP_MS = 60_000;

/** Ends a task whose workflow was ended from outside. */
export async function closeOrphan({ store, workflows }: Services, taskId: string): Promise<void> {
  const { version, progress, group } = await store.tasks.get(taskId);
  if (progress.status === 'done') return;

  await store.tasks.project(
    taskId,
    version + 1,
    { ...progress, status: 'done', outcome: 'cancelled', blocked: null, waitingSince: null },
    [
      {
        key: `orphaned:${version}`,
        type: 'done',
        text: 'Cancelled: the workflow was terminated in Temporal',
        data: { outcome: 'cancelled' },
      },
    ],
  );
  if (group) await workflows.signalGroup(group);
}

/** Each connection's workflow is woken when its settings change, and now and then in case someone has ended it. */
async function wakeConnections(
  { workflows, readSettings }: Services,
  woken: Map<string, string>,
): Promise<void> {
  for (const connection of listConnections(readSettings())) {
    const occasion = JSON.stringify([connection, Math.floor(Date.now() / REVIVE_EVERY_MS)]);
    if (woken.get(connection.name) === occasion) continue;
    await workflows.wakeConnection(connection.name);
    woken.set(connection.name, occasion);
  }
}

/** Temporal stores one signal for each id, so a task that no worker has picked up yet is not woken again and again. */
async function wakeAdmitted({ store, workflows, latestSettings }: Services): Promise<void> {
  await store.queue.admit(latestSettings().config.limits.tasksInProgress);
  for (const id of await store.queue.listOffered()) await workflows.signal(id, 'wake', {}, `admitted ${id}`);
}

/** A group also learns in this way that a branch was merged by hand. */
async function wakeGroups({ store, workflows }: Services, woken: Map<string, number>): Promise<void> {
  const open = new Set(await store.groups.listOpenIds());
  for (const id of woken.keys()) if (!open.has(id)) woken.delete(id);
  for (const id of open) {
    if (Date.now() - (woken.get(id) ?? 0) < REVIVE_EVERY_MS) continue;
    await workflows.signalGroup(id);
    woken.set(id, Date.now());
  }
}

interface Sweep {
  since: Date;
  /** The runs that the last sweep found. */
  handled: Set<string>;
}

async function handleEndedRuns(services: Services, sweep: Sweep): Promise<void> {
  const { store, workflows } = services;
  const sweptAt = Date.now();
  const runs = await workflows.listEndedAbnormally(sweep.since);
  for (const { workflowId } of runs.filter(({ runId }) => !sweep.handled.has(runId))) {
    if (!(await store.tasks.find(workflowId))) continue;
    // A reset terminates one run and starts another, which a wake makes write its state again.
    if (await workflows.isRunning(workflowId)) await workflows.signal(workflowId, 'wake', {});
    else await closeOrphan(services, workflowId);
  }
  sweep.handled = new Set(runs.map(({ runId }) => runId));
  sweep.since = new Date(sweptAt - OVERLAP_MS);
}

async function startUnstarted({ store, workflows }: Services): Promise<void> {
  for (const task of await store.tasks.listUnstarted()) await workflows.start(task);
}

/** Does what no workflow can: starts tasks that never started, admits queued ones, and handles those that were terminated or reset. */
export async function reconcile(services: Services): Promise<void> {
  const { logger, stopping: signal } = services;
  const sweep: Sweep = { since: new Date(0), handled: new Set() };
  const wokenGroups = new Map<string, number>();
  const wokenConnections = new Map<string, string>();
  const duties = [
    () => startUnstarted(services),
    () => wakeAdmitted(services),
    () => handleEndedRuns(services, sweep),
    () => wakeGroups(services, wokenGroups),
    () => wakeConnections(services, wokenConnections),
  ];

  while (!signal.aborted) {
    // One duty that keeps failing must not hold up the others.
    const causes = new Set<string>();
    for (const duty of duties)
      if (!signal.aborted) await duty().catch((error) => causes.add(messageOf(error)));
    for (const cause of causes) logger.warn({ cause }, 'Tasks could not be compared with Temporal');
    await sleep(SWEEP_EVERY_MS, undefined, { signal }).catch(() => {});
  }
}
