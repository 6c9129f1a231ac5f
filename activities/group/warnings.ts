import { loadGroupState, needsNoMerge } from '../../lib/groups/state.ts';
import type { Store } from '../../lib/store/store.ts';

/** A part's checks never run with another repository's change, so passing or failing may say little. */
export async function warnOfUnmergedParts(store: Store, taskId: string, revision: number): Promise<void> {
  const { group, part } = await store.tasks.get(taskId);
  if (!group || !part) return;
  const { parts } = await loadGroupState(store, group);
  for (const { number, tasks } of parts) {
    if (!parts[part - 1]?.after.includes(number) || needsNoMerge(tasks.at(-1)?.progress.outcome)) continue;
    await store.timeline.append(taskId, {
      key: `unmerged-part:${number}:${revision}`,
      type: 'note',
      text: `This part comes after part ${number}, which was not known to be merged when the checks ran.`,
      data: { isWarning: true },
    });
  }
}
