import type { Command } from 'commander';
import { gitRef } from '../../contracts/fields.ts';
import { shortHash } from '../../contracts/wording.ts';
import { Clone } from '../../lib/git/clone.ts';
import { InputError } from '../../lib/system/errors.ts';
import { connect } from '../client.ts';
import { checked } from '../options.ts';
import { colour, command, plain, print, printJson } from '../terminal.ts';
import { type BranchStatus, findBranchStatus, renderWays, waysToMerge } from './branch-status.ts';
import { type Handover, openHandover, whyNoHandback } from './current.ts';
import { readRecord, type Version, writeRecord } from './record.ts';

const OTHER_NAME = 'Choose another name with --branch.';

interface CheckedOut {
  commit: string;
  /** Whether the branch was there, and has been left as it was. */
  isKept: boolean;
  newer: BranchStatus['newer'];
}

export function addCheckoutCommand(program: Command): void {
  program
    .command('checkout <task>')
    .description("put the task's code on a branch of this clone, to work on it yourself")
    .option('-b, --branch <name>', '(default: takeover/TASK)')
    .option('--json', 'print JSON')
    .action(async (id: string, options: { branch?: string; json?: boolean }) => {
      const api = connect();
      const task = await api.task(id);
      // Not the name of the task's own branch, to which a bare `git push` might then go.
      const branch = checked('--branch', gitRef, options.branch ?? `takeover/${task.id}`);
      if (branch === task.branch)
        throw new InputError(`${branch} is where the task pushes approved code. ${OTHER_NAME}`);
      const clone = await Clone.open(process.cwd());
      await clone.requireNothingUnfinished();

      const handover = await openHandover(api, clone, task);
      const result = await checkOut(handover, branch);
      if (!options.json) return print(await describe(handover, branch, result));
      const { commit, newer } = result;
      printJson({
        task: task.id,
        revision: task.revision,
        branch,
        commit,
        newer: newer?.version.commit ?? null,
      });
    });
}

async function checkOut(handover: Handover, branch: string): Promise<CheckedOut> {
  const { clone, task, current } = handover;
  const moveTo = async ({ commit, tree, base }: Version): Promise<CheckedOut> => {
    await switchSafely(clone, branch, commit);
    const record = { task: task.id, shared: { commit, tree, base } };
    await writeRecord(clone, branch, record);
    return { commit, isKept: false, newer: (await findBranchStatus(handover, branch, commit, record)).newer };
  };

  const head = await clone.commitOf(`refs/heads/${branch}`);
  if (!head) return moveTo(current);
  const record = await readRecord(clone, branch);
  if (record?.task !== task.id)
    throw new InputError(`The branch ${branch} exists, and was not made for this task. ${OTHER_NAME}`);

  // A branch only ever moves forward, so no commit of the person's can be lost.
  const { newer } = await findBranchStatus(handover, branch, head, record);
  const isHere = (await clone.currentBranch()) === branch;
  if (newer && (await clone.contains(newer.version.commit, head)) && !(isHere && (await clone.isDirty())))
    return moveTo(newer.version);
  if (!isHere) await switchSafely(clone, branch, head);
  return { commit: head, isKept: true, newer };
}

async function switchSafely(clone: Clone, branch: string, commit: string): Promise<void> {
  const now = await clone.currentBranch();
  if (await clone.isDirty())
    throw new InputError('This clone has changes that are not committed. Commit or stash them first.');
  const isUnreferenced = !now && !(await clone.text(['for-each-ref', '--count=1', '--contains=HEAD']));
  if (isUnreferenced && !(await clone.contains(commit, 'HEAD')))
    throw new InputError('HEAD has commits that are on no branch. Keep them with `git branch NAME` first.');

  const refs = await clone.text(['for-each-ref', '--format=%(refname) %(worktreepath)', 'refs/heads']);
  for (const [, other = '', worktree] of refs.matchAll(/^refs\/heads\/(\S+) ?(.*)$/gm)) {
    if (other === branch && other !== now && worktree)
      throw new InputError(`The branch ${branch} is checked out in ${worktree}. Run this there.`);
    if (branch.startsWith(`${other}/`) || other.startsWith(`${branch}/`))
      throw new InputError(`git cannot have a branch ${branch} beside your ${other}. ${OTHER_NAME}`);
  }
  await clone.switchTo(branch, commit);
}

async function describe(
  handover: Handover,
  branch: string,
  { commit, isKept, newer }: CheckedOut,
): Promise<string> {
  const { task, current } = handover;
  const obstacle = whyNoHandback(task);
  const ways = newer ? await waysToMerge(handover, newer.version) : [];
  if (task.status !== 'done') ways.push([command('handback'), 'make your work the next revision']);

  const facts = [
    isKept
      ? `You are on ${branch}, which is as you left it.`
      : `You are on ${branch}, at ${current.name} (${shortHash(commit)}). Nothing was pushed.`,
    !isKept && !current.hasCode && 'The task has no code yet.',
    newer && `Your branch lacks ${newer.name}.`,
    obstacle && `It cannot be handed back${task.status === 'done' ? '' : ' yet'}. ${obstacle}`,
  ];
  const text = plain(facts.filter(Boolean).join('\n'));
  return ways.length > 0 ? `${text}\n\n${colour.bold('Next')}\n${renderWays(ways)}` : text;
}
