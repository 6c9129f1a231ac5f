import { randomUUID } from 'node:crypto';
import type { Command } from 'commander';
import type { Task } from '../../contracts/task.ts';
import { count, diffstat } from '../../contracts/wording.ts';
import { Clone } from '../../lib/git/clone.ts';
import { readPatch } from '../../lib/git/read-patch.ts';
import { InputError } from '../../lib/system/errors.ts';
import { connect } from '../client.ts';
import { asNumber, withOutputOptions } from '../options.ts';
import { decide, type OutputOptions } from '../tasks/present.ts';
import { colour, command, inform, plain, print, printJson } from '../terminal.ts';
import { type BranchStatus, findBranchStatus, renderWays, waysToMerge } from './branch-status.ts';
import { commitVersion, type Handover, openHandover, whyNoHandback } from './current.ts';
import { type Placed, placeWork, type Work } from './placing.ts';
import { readRecord, type Version, writeRecord } from './record.ts';

const LISTED_PATHS = 10;
const LFS_POINTER = /^\+oid sha256:[0-9a-f]{64}$/;

interface HandbackOptions extends OutputOptions {
  revision?: number;
  untracked?: boolean;
  moveBase?: boolean;
}

export function addHandbackCommand(program: Command): void {
  withOutputOptions(program.command('handback [task]'))
    .description("make your work on this branch, committed or not, the task's next revision")
    .option('-r, --revision <number>', 'replace this revision, although your branch lacks it', asNumber)
    .option('--untracked', 'send untracked files too')
    .option('--no-untracked', 'leave untracked files out')
    .option('--move-base', 'follow your newer base even if the model has to write its code again')
    .option('--no-move-base', "put your change on the task's base, whatever you have rebased on")
    .action(handBack);
}

async function handBack(given: string | undefined, options: HandbackOptions): Promise<void> {
  const clone = await Clone.open(process.cwd());
  await clone.requireNothingUnfinished();
  const [branch, head] = [await clone.currentBranch(), await clone.commitOf('HEAD')];
  if (!branch || !head) throw new InputError('You are on no branch. Switch to the one that has your work.');
  const record = (await readRecord(clone, branch)) ?? (given ? { task: given } : undefined);
  if (!record)
    throw new InputError(
      `${branch} was not made by \`${command('checkout')}\`. Switch to such a branch, or name the task to send this one.`,
    );
  if (given && given !== record.task)
    throw new InputError(`${branch} belongs to the task ${record.task}, not to ${given}.`);

  const api = connect();
  const task = await api.task(record.task);
  requireOpenFor(task, options.revision);
  const handover = await openHandover(api, clone, task);
  const work = { head, tree: await readWork(clone, options.untracked) };
  const { shared, newer } = await findBranchStatus(handover, branch, head, record);

  const isSentAlready = !newer && shared?.work === work.tree && !options.moveBase;
  if (task.code && (work.tree === handover.current.tree || isSentAlready)) {
    if (options.json) return printJson(task);
    return print('The task has your work already. Nothing was sent.');
  }
  if (newer && options.revision === undefined) throw await wouldReplace(handover, newer);

  const placed = await placeWork(handover, work, options.moveBase);
  const sent = await versionOf(placed, work);
  // Before it is sent, since the answer may be lost.
  await writeRecord(clone, branch, { task: task.id, shared, sent });
  announce(placed);
  const { revision } = placed.handover.task;
  const patch = { base64: placed.patch.toString('base64') };
  await decide(api, task.id, 'edit', { id: sent.command, revision, patch }, options);
}

function requireOpenFor(task: Task, revision: number | undefined): void {
  const obstacle = whyNoHandback(task);
  if (obstacle) throw new InputError(`${obstacle} Your work stays on this branch.`);
  if (revision !== undefined && revision !== task.revision)
    throw new InputError(`--revision: the latest is ${task.revision}, not ${revision}.`);
}

/** An untracked file may be the heart of the change, or hold a secret, so the person has to say. */
async function readWork(clone: Clone, withUntracked: boolean | undefined): Promise<string> {
  const untracked = withUntracked === false ? [] : await clone.untrackedPaths();
  if (untracked.length > 0 && !withUntracked) {
    const listed = untracked.slice(0, LISTED_PATHS).map((path) => `  ${path}\n`);
    throw new InputError(
      `git does not track ${count(untracked.length, 'file')} here:\n${listed.join('')}${untracked.length > LISTED_PATHS ? '  …\n' : ''}` +
        'Send all with --untracked. Or `git add` those that belong to the change, and leave out the rest with --no-untracked.',
    );
  }
  const nested = untracked.find((path) => path.endsWith('/'));
  if (nested) throw new InputError(`--untracked: ${nested} is a repository of its own. Move or ignore it.`);
  return clone.workingTree(!!withUntracked);
}

async function wouldReplace(
  handover: Handover,
  { name, version }: NonNullable<BranchStatus['newer']>,
): Promise<InputError> {
  const ways = await waysToMerge(handover, version);
  const { id, revision } = handover.task;
  ways.push([command(`handback ${id} --revision ${revision}`), 'send your work without it']);
  return new InputError(`Your branch lacks ${name}, so nothing was sent.\n${renderWays(ways)}`);
}

/** A change that was carried to another base does not descend from the person's commits. */
async function versionOf({ handover, tree }: Placed, work: Work): Promise<Version> {
  const base = handover.base.commit;
  const parent = tree === work.tree ? work.head : base;
  const isCommitted = tree === (await handover.clone.treeOf(parent));
  const commit = isCommitted
    ? parent
    : await commitVersion(handover, { name: 'the work handed back', tree, parents: [parent] });
  return { commit, tree, base, command: randomUUID(), work: work.tree };
}

function announce({ handover: { task }, patch }: Placed): void {
  const files = readPatch(patch);
  inform(`Handing back the whole change: ${diffstat(files)}.`);
  if (!task.review.includes('code'))
    inform(colour.yellow('The task has no code gate, so this is approved by policy.'));
  const pointers = files.filter(({ hunks }) =>
    hunks.some(({ lines }) => lines.some((line) => LFS_POINTER.test(line))),
  );
  for (const { path } of pointers)
    inform(
      colour.yellow(plain(`${path} goes as its Git LFS pointer. Upload its content with \`git lfs push\`.`)),
    );
}
