import { randomUUID } from 'node:crypto';
import type { CommandInput } from '../../contracts/commands.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { shortHash } from '../../contracts/wording.ts';
import type { Clone } from '../../lib/git/clone.ts';
import { readPatch } from '../../lib/git/read-patch.ts';
import { InputError } from '../../lib/system/errors.ts';
import { follow } from '../tasks/present.ts';
import { colour, command, inform, plain } from '../terminal.ts';
import { type Handover, openHandover, whyNoHandback } from './current.ts';

const MEBIBYTE = 1024 * 1024;
const NO_CHANGE = 'Your work changes nothing on the base.';
const AGAIN = `Run \`${command('handback')}\` again`;

/** A person's files, and the commit that they were last committed as. */
export interface Work {
  head: string;
  tree: string;
}

/** Work as a change of the task's base. The task may have been moved for it. */
export interface Placed {
  handover: Handover;
  tree: string;
  patch: Buffer;
}

/**
 * A patch is the whole change against the task's base. A person's branch may hold other people's commits
 * too, which must become neither part of the change nor undone by it.
 */
export async function placeWork(first: Handover, work: Work, moveBase: boolean | undefined): Promise<Placed> {
  const { clone, source, base } = first;
  const tip = base.branch ? await source.headOf(base.branch) : undefined;
  if (base.branch && !tip)
    inform(
      colour.yellow(plain(`${base.branch} cannot be fetched, so newer commits of it would count as yours.`)),
    );
  const ownBase = await findOwnBase(first, work.head, tip);
  if (work.tree === (await clone.treeOf(ownBase))) throw new InputError(NO_CHANGE);
  const carriedTo = async (commit: string): Promise<string | undefined> =>
    commit === ownBase ? work.tree : clone.apply(commit, await clone.diff(ownBase, work.tree));

  const isAhead = !(await clone.contains(base.commit, ownBase));
  let handover = first;
  let advice = `Merge ${base.branch ?? 'that'} at ${shortHash(base.commit)} into your branch first.`;
  if (await needsCatchUp(first, work, isAhead)) {
    handover = await catchUp(first, work);
  } else if (isAhead && tip && base.branch) {
    const onTip = await carriedTo(tip);
    const obstacle = await whyBaseStays(first, tip, onTip, moveBase);
    if (obstacle && moveBase) throw new InputError(`--move-base: ${obstacle}`);
    if (obstacle) advice = obstacle;
    else if (onTip) {
      await patchWithinLimit(clone, tip, onTip);
      inform(plain(`Your work builds on newer commits of ${base.branch}, so the task moves there first.`));
      handover = await editFirst(first, { base: base.branch });
    }
  }

  const target = handover.base.commit;
  const tree = await carriedTo(target);
  const gap = `Your work builds on ${shortHash(ownBase)}, and the task on ${shortHash(target)}`;
  if (!tree)
    throw new InputError(
      `${gap}, where your change does not apply. ${handover === first ? advice : `${AGAIN}.`}`,
    );
  if (tree === (await clone.treeOf(target))) throw new InputError(NO_CHANGE);
  if (target !== ownBase) inform(plain(`${gap}. Only your own change goes there.`));
  return { handover, tree, patch: await patchWithinLimit(clone, target, tree) };
}

/** The newest commit of the base branch that the person's branch has. */
async function findOwnBase(
  { clone, base }: Handover,
  head: string,
  tip: string | undefined,
): Promise<string> {
  const onBranch = tip && (await clone.mergeBase(head, tip));
  if (onBranch && !(await clone.contains(base.commit, onBranch))) return onBranch;
  const common = await clone.mergeBase(head, base.commit);
  if (common) return common;
  throw new InputError(`Your branch shares no history with the task's base, ${shortHash(base.commit)}.`);
}

async function whyBaseStays(
  { api, clone, task, base }: Handover,
  tip: string,
  onTip: string | undefined,
  moveBase: boolean | undefined,
): Promise<string | undefined> {
  if (task.branch)
    return `With a pull request open, HULA merges ${base.branch} itself when it conflicts. Run \`${command(`wake ${task.id}`)}\`, and hand back at the next gate.`;
  if (!task.review.includes('code'))
    return "The task has no code gate, so moving its base could publish the model's code in place of yours.";
  if (!onTip) return `${base.branch} has moved on again, and conflicts with your work. Merge it once more.`;
  if (moveBase === false) return 'Leave out --no-move-base.';
  if (moveBase || (task.code && (await clone.apply(tip, await api.blob(task.code.patch))))) return undefined;
  return `--move-base moves the task to the head of ${base.branch}. The model then writes its code once more, before yours replaces it.`;
}

/**
 * HULA merges a patch with the pull request's commits that it has not seen. Where the person has built on
 * those, that merge would conflict with their work, or bring back what they took out.
 */
async function needsCatchUp(
  { clone, task, remoteHead }: Handover,
  { head, tree }: Work,
  isAhead: boolean,
): Promise<boolean> {
  const seen = task.code && (task.stage === 'pull-request' ? task.commit : task.code.parents[0]);
  const taken = remoteHead && (await clone.mergeBase(head, remoteHead));
  if (!seen || !taken || (await clone.contains(seen, taken))) return false;
  if (isAhead || taken !== remoteHead) return true;
  const theirs = new Set(await clone.changedPaths(seen, taken));
  return (await clone.changedPaths(taken, tree)).some((path) => theirs.has(path));
}

/** Taking the same attempt again makes a revision on the pull request as it is now. */
async function catchUp(first: Handover, { head }: Work): Promise<Handover> {
  inform(plain(`Your work builds on new commits of ${first.task.branch}, so the task takes those in first.`));
  const handover = await editFirst(first, { candidate: first.task.code?.chosenAttempt });
  const parent = handover.task.code?.parents[0];
  if (parent && (await first.clone.contains(head, parent))) return handover;
  throw new InputError(`The task now has code that your branch lacks, so yours was not sent. ${AGAIN}.`);
}

async function editFirst(
  { api, clone, task, events }: Handover,
  edit: Pick<CommandInput<'edit'>, 'base' | 'candidate'>,
): Promise<Handover> {
  const [id, after] = [randomUUID(), events.at(-1)?.id ?? 0];
  const { isProcessed } = await api.send(task.id, 'edit', { ...edit, id, revision: task.revision });
  if (!isProcessed)
    throw new InputError(
      `No worker has acted on that yet, so your work was not sent. ${AGAIN} when one has.`,
    );

  const handover = await openHandover(
    api,
    clone,
    await follow(api, task.id, after, (text = '') => inform(text)),
  );
  const isDisturbed = handover.events.some(
    (event) => event.id > after && ['edited', 'revised'].includes(event.type) && event.commandId !== id,
  );
  const obstacle = isDisturbed
    ? `Someone has changed the task meanwhile. ${AGAIN}.`
    : whyNoHandback(handover.task);
  if (obstacle) throw new InputError(`Your work was not sent. ${obstacle}`);
  return handover;
}

async function patchWithinLimit(clone: Clone, base: string, tree: string): Promise<Buffer> {
  const patch = await clone.diff(base, tree);
  if (patch.length <= LIMITS.patchBytes) return patch;

  const inMebibytes = (size: number): string => `${Math.ceil((size / MEBIBYTE) * 10) / 10} MiB`;
  const largest = patch
    .toString('latin1')
    .split(/(?<=\n)(?=diff --git )/)
    .sort((a, b) => b.length - a.length)
    .slice(0, 3)
    .filter((part, index) => index === 0 || part.length > MEBIBYTE / 10)
    .map((part) => `${readPatch(Buffer.from(part, 'latin1'))[0]?.path} (${inMebibytes(part.length)})`);
  throw new InputError(
    `The patch has ${inMebibytes(patch.length)}, and the limit is ${inMebibytes(LIMITS.patchBytes)}. Its largest parts: ${largest.join(', ')}. Take such files out, and add them to the branch once it is published.`,
  );
}
