import { shortHash } from '../../contracts/wording.ts';
import { columns, command } from '../terminal.ts';
import { commitVersion, type Handover } from './current.ts';
import { type BranchRecord, type Version, writeRecord } from './record.ts';

/** How a person's branch compares with its task. */
export interface BranchStatus {
  shared: Version | undefined;
  /** What the task has and the branch lacks, as a commit to merge. */
  newer?: { name: string; version: Version };
}

const DECISIONS = ['edited', 'revised'];

async function lastShared(
  { clone, events }: Handover,
  head: string,
  { shared, offered, sent }: BranchRecord,
): Promise<Version | undefined> {
  if (offered && (await clone.contains(head, offered.commit))) return offered;
  const isTaken = events.some(({ type, commandId }) => type === 'edited' && commandId === sent?.command);
  const version = isTaken ? sent : shared;
  // Work that was handed back may have been committed, or squashed, since.
  return version?.tree === (await clone.treeOf(head)) ? { ...version, commit: head } : version;
}

/** Whether the code is what was handed back from here, but for the repository's fixers. */
async function isOwnVersion(
  { clone, task: { code }, events, current }: Handover,
  head: string,
  shared: Version | undefined,
): Promise<boolean> {
  const last = events.findLast(({ type }) => DECISIONS.includes(type));
  if (!shared?.command || last?.commandId !== shared.command) return false;
  // Until its checks are over it is no revision, and the newest one is the one that it replaces.
  if (!code) return !events.some(({ id, type }) => id > last.id && type === 'revision');
  if (code.tree !== current.tree) return false;
  // In a pull request, other people's commits may have been merged into it.
  for (const parent of code.push ? code.parents : []) if (!(await clone.contains(head, parent))) return false;
  return true;
}

/** As a child of the shared version, so that merging it brings only what has changed since. */
async function onTopOf(handover: Handover, shared: Version | undefined): Promise<Version> {
  const { clone, current } = handover;
  const { commit, tree, base } = current;
  // On top of a later base than its own, it would undo that base's commits.
  const canFollow =
    shared && (await clone.commitOf(shared.commit)) && (await clone.contains(base, shared.base));
  if (!canFollow || (await clone.contains(commit, shared.commit))) return { commit, tree, base };

  const parents = [shared.commit];
  for (const parent of current.parents)
    if (!(await clone.contains(shared.commit, parent))) parents.push(parent);
  return { commit: await commitVersion(handover, { ...current, parents }), tree, base };
}

/** Notes on the branch what it finds, so that a merge of the newer commit is recognised later. */
export async function findBranchStatus(
  handover: Handover,
  branch: string,
  head: string,
  record: BranchRecord,
): Promise<BranchStatus> {
  const { clone, task, current, remoteHead } = handover;
  const shared = await lastShared(handover, head, record);
  const isKnown =
    !current.hasCode ||
    shared?.tree === current.tree ||
    (await clone.contains(head, current.commit)) ||
    (await isOwnVersion(handover, head, shared));
  if (!isKnown) {
    const offered = await onTopOf(handover, shared);
    await writeRecord(clone, branch, { task: task.id, shared, offered });
    return { shared, newer: { name: current.name, version: offered } };
  }

  // In the middle of a round, the task does not say which of the pull request's commits it builds on.
  const isMidRound = task.pullRequest && !task.code && remoteHead && remoteHead !== task.commit;
  if (!isMidRound || (await clone.contains(head, remoteHead))) return { shared };
  const version = { commit: remoteHead, tree: await clone.treeOf(remoteHead), base: current.base };
  return { shared, newer: { name: `the head of ${task.branch}`, version } };
}

export async function waysToMerge(
  { clone, task }: Handover,
  { commit }: Version,
): Promise<[command: string, purpose: string][]> {
  return [
    [`git diff HEAD...${shortHash(commit)}`, 'read what is new'],
    (await clone.isDirty())
      ? [command(`checkout ${task.id}`), 'take it in, once you have committed your work']
      : [`git merge ${shortHash(commit)}`, 'take it in'],
  ];
}

export function renderWays(ways: [command: string, purpose: string][]): string {
  return columns(ways.map(([words, purpose]) => [`  ${words}`, `# ${purpose}`])).join('\n');
}
