import { z } from 'zod';
import type { Clone } from '../../lib/git/clone.ts';

const hash = z.string().regex(/^[0-9a-f]{40,64}$/);

/** A version of the task's code, as a commit of the clone. */
const versionSchema = z.object({
  commit: hash,
  tree: hash,
  base: hash,
  /** For one that was handed back: the command's id, and the working tree that it was made from. */
  command: z.string().optional(),
  work: hash.optional(),
});
export type Version = z.infer<typeof versionSchema>;

const recordSchema = z.object({
  task: z.string(),
  /** The last version that both the branch and the task had. */
  shared: versionSchema.optional(),
  /** These become the shared one once the person has merged it, or the task has taken it. */
  offered: versionSchema.optional(),
  sent: versionSchema.optional(),
});
export type BranchRecord = z.infer<typeof recordSchema>;

/** In the branch's own section of the clone's settings, which git renames and deletes along with it. */
const keyOf = (branch: string): string => `branch.${branch}.hula`;

export async function readRecord(clone: Clone, branch: string): Promise<BranchRecord | undefined> {
  const text = await clone.ask(['config', '--local', '--get', keyOf(branch)]);
  try {
    return recordSchema.parse(JSON.parse(text ?? ''));
  } catch {
    return undefined;
  }
}

export async function writeRecord(clone: Clone, branch: string, record: BranchRecord): Promise<void> {
  await clone.text(['config', '--local', '--replace-all', keyOf(branch), JSON.stringify(record)]);
}
