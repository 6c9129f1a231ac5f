import { BlockingError, TransientError } from '../system/errors.ts';
import type { Mirror } from './mirror.ts';

const PUSH_FLAGS = ['--porcelain', '--progress', '--no-verify', '--no-signed', '--no-follow-tags'];

type NameTest = (branch: string) => Promise<boolean>;

/**
 * Puts a commit on a new branch, and gives the branch's name. It looks first, so a second try finds
 * the first one's work, and it never moves a branch that exists.
 */
export async function pushNewBranch(
  mirror: Mirror,
  commit: string,
  wantedName: string,
  wasUsed: NameTest = async () => false,
): Promise<string> {
  const { branch, isPushed } = await chooseBranch(mirror, commit, wantedName, wasUsed);
  if (!isPushed && !(await pushIfAt(mirror, commit, branch, undefined))) throw notLanded(mirror, branch);
  return branch;
}

/** Adds a commit to a branch that is still at its parent. False if someone else has moved the branch. */
export async function pushOnto(
  mirror: Mirror,
  commit: string,
  branch: string,
  parent: string,
): Promise<boolean> {
  const head = await mirror.remote.headOf(branch);
  if (head === parent && (await pushIfAt(mirror, commit, branch, parent))) return true;
  const now = head === parent ? await mirror.remote.headOf(branch) : head;
  return now !== undefined && contains(mirror, now, commit);
}

/** The lease makes the push fail if the branch is no longer where we saw it, or has been made since. */
async function pushIfAt(
  mirror: Mirror,
  commit: string,
  branch: string,
  seen: string | undefined,
): Promise<boolean> {
  const { remote } = mirror;
  const ref = `refs/heads/${branch}`;
  const flags = [
    ...PUSH_FLAGS,
    '--recurse-submodules=no',
    `--force-with-lease=${ref}:${seen ?? ''}`,
    ...remote.pushArguments(),
  ];
  let failure: unknown;
  try {
    await remote.run(['push', ...flags, '--', remote.address, `${commit}:${ref}`], mirror.path);
  } catch (error) {
    if (!(error instanceof BlockingError)) throw error;
    failure = error;
  }

  // A push can fail after it has landed, and report success when it has not.
  const head = await remote.headOf(branch);
  if (head === seen) throw failure ?? notLanded(mirror, branch);
  return head === commit;
}

function notLanded(mirror: Mirror, branch: string): TransientError {
  return new TransientError(
    'push-failed',
    `After the push, ${branch} on ${mirror.repo} is not at our commit.`,
    "Check the remote's hooks and its log.",
  );
}

async function chooseBranch(
  mirror: Mirror,
  commit: string,
  wantedName: string,
  wasUsed: NameTest,
): Promise<{ branch: string; isPushed: boolean }> {
  const { heads } = await mirror.remote.refs('refs/heads/*');

  // git cannot have both a branch `hula` and a branch `hula/x`.
  const isFolderTaken = heads.has(`refs/heads/${wantedName.split('/')[0]}`);
  const stem = isFolderTaken ? wantedName.replaceAll('/', '-') : wantedName;

  for (let attempt = 1; ; attempt++) {
    const branch = attempt === 1 ? stem : `${stem}.${attempt}`;
    const head = heads.get(`refs/heads/${branch}`);
    const isFolder = [...heads.keys()].some((ref) => ref.startsWith(`refs/heads/${branch}/`));
    if (head === undefined && !isFolder && !(await wasUsed(branch))) return { branch, isPushed: false };
    if (head !== undefined && (await contains(mirror, head, commit))) return { branch, isPushed: true };
  }
}

/** A person may have built on our commit between our push and our retry. */
async function contains(mirror: Mirror, head: string, commit: string): Promise<boolean> {
  if (head === commit) return true;
  await mirror.ensureCommit(head);
  return (await mirror.countCommits(head, commit)) === 0;
}
