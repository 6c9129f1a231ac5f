import type { Base, Revision } from '../../contracts/content.ts';
import type { TaskEvent } from '../../contracts/events.ts';
import { findRefusal } from '../../contracts/rules.ts';
import type { Task } from '../../contracts/task.ts';
import type { Clone } from '../../lib/git/clone.ts';
import { CloneSource } from '../../lib/git/clone-source.ts';
import { InputError } from '../../lib/system/errors.ts';
import type { ApiClient } from '../client.ts';
import { unfinishedPatch } from '../tasks/present.ts';
import { colour, command, inform, plain } from '../terminal.ts';
import type { Version } from './record.ts';

/** What a task has come to, as a commit of the clone. */
export interface Current extends Version {
  /** Such as "revision 3". */
  name: string;
  hasCode: boolean;
  /** The commits of the repository that it builds on. */
  parents: string[];
}

/** A task, and a clone that has all of its commits. */
export interface Handover {
  api: ApiClient;
  clone: Clone;
  source: CloneSource;
  task: Task;
  events: TaskEvent[];
  base: Base;
  current: Current;
  /** Of the branch that the task has pushed, with what people have added. */
  remoteHead: string | undefined;
}

export async function openHandover(api: ApiClient, clone: Clone, task: Task): Promise<Handover> {
  const { base, branch } = task;
  if (!base)
    throw new InputError('The task has not read its repository yet, so there is nothing to build on.');

  const source = await CloneSource.find(clone, task.repo);
  await source.require(base.commit, base.branch);
  const remoteHead = branch ? await source.headOf(branch) : undefined;
  if (branch && !remoteHead && task.status !== 'done')
    inform(
      colour.yellow(
        plain(`${branch} cannot be fetched, so commits that others have put on it are not seen.`),
      ),
    );

  const opened = { api, clone, source, task, events: await api.events(task.id), base, remoteHead };
  return { ...opened, current: await findCurrent(opened) };
}

export function commitVersion(
  { clone, task }: Pick<Handover, 'clone' | 'task'>,
  { name, tree, parents }: Pick<Current, 'name' | 'tree' | 'parents'>,
): Promise<string> {
  const message = `${task.title}\n\nThis is ${name} of the HULA task ${task.id}.`;
  return clone.commit(tree, parents, message, task.updatedAt);
}

/** The code in force, or else the one that the model has been asked to change. */
async function findCode({
  api,
  task,
}: Pick<Handover, 'api' | 'task'>): Promise<Extract<Revision, { kind: 'code' }> | undefined> {
  const heads = await api.revisions(task.id);
  const code = heads.filter(({ kind, number }) => kind === 'code' && number <= task.revision);
  const head =
    code.find(({ superseded }) => !superseded) ??
    code.find(({ number }) => number === task.revision && task.stage === 'code');
  const revision = head && (await api.revision(task.id, head.number));
  return revision?.kind === 'code' ? revision : undefined;
}

async function findCurrent(opened: Omit<Handover, 'current'>): Promise<Current> {
  const { api, clone, source, task, base, remoteHead } = opened;
  const existing = async (name: string, commit: string, hasCode = true): Promise<Current> => ({
    name,
    commit,
    hasCode,
    tree: await clone.treeOf(commit),
    base: base.commit,
    parents: [commit],
  });
  const made = async (name: string, from: string, patch: Buffer, parents: string[]): Promise<Current> => {
    const tree = await clone.apply(from, patch);
    if (!tree) throw new InputError(`The patch of ${name} does not apply to its base in this clone.`);
    const [first = from, second] = parents;
    const isFirst = !second && tree === (await clone.treeOf(first));
    const commit = isFirst ? first : await commitVersion(opened, { name, tree, parents });
    return { name, commit, hasCode: true, tree, base: from, parents };
  };

  const pushed = task.commit && (await source.obtain(task.commit, task.branch)) ? task.commit : undefined;
  const unfinished = await unfinishedPatch(api, task);
  if (unfinished) {
    const isBaseIn = pushed && (await clone.contains(pushed, base.commit));
    const parents = [...(pushed ? [pushed] : []), ...(isBaseIn ? [] : [base.commit])];
    return made('the unfinished code', base.commit, unfinished, parents);
  }

  const revision = await findCode(opened);
  if (pushed && (!revision || revision.code.tree === (await clone.treeOf(pushed))))
    return existing(`the head of ${task.branch}`, remoteHead ?? pushed);
  if (!revision) return existing('the base', base.commit, false);

  const { number, code } = revision;
  for (const commit of [code.base, ...code.parents]) await source.require(commit, task.branch);
  const current = await made(`revision ${number}`, code.base, await api.blob(code.patch), code.parents);
  if (current.tree !== code.tree)
    throw new InputError(`The patch of revision ${number} gives other files in this clone than it should.`);
  return current;
}

/** Why the task would refuse a patch now, and what to do. */
export function whyNoHandback(task: Task): string | undefined {
  const { id, revision, status } = task;
  const refusal = findRefusal({ ...task, live: {} }, { name: 'edit', revision, stored: 'patch' });
  if (!refusal) return undefined;
  if (status === 'working') return `The task is working. \`${command(`show ${id} --follow`)}\` waits for it.`;
  if (refusal.code !== 'early') return refusal.reason;
  return `The task is at the ${task.stage} stage, and takes code only once its plan is approved.`;
}
