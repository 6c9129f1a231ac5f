import type { Base, Issue, Revision, RevisionHead } from '../../contracts/content.ts';
import type { Store } from '../store/store.ts';
import type { TaskRecord } from '../store/tasks.ts';

function originalHead({ requester, createdAt, progress }: TaskRecord): RevisionHead & { kind: 'issue' } {
  const superseded = progress.live.issue !== undefined;
  return {
    number: 0,
    kind: 'issue',
    author: requester,
    createdAt,
    summary: 'the issue as it was at the start',
    superseded,
  };
}

/** Revision 0 is the issue that the task was started with. */
export async function findRevision(
  store: Store,
  task: TaskRecord,
  number: number,
): Promise<Revision | undefined> {
  if (number > 0) return store.revisions.find(task.id, number, task.progress.live);
  return { ...originalHead(task), issue: await store.blobs.getJson<Issue>(task.issueBlob) };
}

/** Revision 0 is listed once an amendment has replaced it. */
export async function listRevisions(store: Store, task: TaskRecord): Promise<RevisionHead[]> {
  const original = originalHead(task);
  return [
    ...(original.superseded ? [original] : []),
    ...(await store.revisions.list(task.id, task.progress.live)),
  ];
}

/** The base commit that a revision was made on. The task's own may have moved since. */
export async function baseAt(store: Store, task: TaskRecord, number: number): Promise<string | undefined> {
  const events = await store.timeline.list(task.id, { types: ['base-pinned', 'revision'] });
  const made = events.find(({ data }) => data.revision === number)?.id ?? Number.POSITIVE_INFINITY;
  const last = events.findLast(
    ({ id, type, data }) => id < made && (type === 'base-pinned' || data.kind === 'base'),
  );
  if (last?.type !== 'revision') return (last?.data as Base | undefined)?.commit;
  return (await store.revisions.require(task.id, 'base', { base: Number(last.data.revision) })).commit;
}
