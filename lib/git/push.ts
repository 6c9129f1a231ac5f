import { shortHash } from '../../contracts/wording.ts';
import { BlockingError, TransientError } from '../system/errors.ts';
import type { Mirror } from './mirror.ts';
import { contains, type Heads, isOnRemote, listBranches } from './reachable.ts';

const PUSH_FLAGS = ['--porcelain', '--progress', '--no-verify', '--no-signed', '--no-follow-tags'];

type NameTest = (branch: string) => Promise<boolean>;

export interface Outgoing {
  commit: string;
  parents: string[];
  /** The branch that the change is to be merged into, if it has one. */
  target: string | null;
}

/** A parent has left the remote since the gate, as after a force-push. Pushing would bring it back unseen. */
export class ParentGone extends BlockingError {
  constructor(mirror: Mirror, parent: string, target: string | null) {
    super(
      'base-not-found',
      `The commit ${shortHash(parent)}, which the change is built on, is no longer ${target ? `on ${target} ` : ''}in ${mirror.repo}. Nothing was pushed, since that would bring it back.`,
      'Choose another base with `edit`. The code moves along, and has to be approved again.',
    );
  }
}

/**
 * Puts a commit on a new branch, and gives the branch's name. It looks first, so a second try finds
 * the first one's work, and it never moves a branch that exists.
 */
export async function pushNewBranch(
  mirror: Mirror,
  outgoing: Outgoing,
  wantedName: string,
  wasUsed: NameTest = async () => false,
): Promise<string> {
  const heads = await listBranches(mirror);
  const { branch, isPushed } = await chooseBranch(mirror, heads, outgoing.commit, wantedName, wasUsed);
  if (!isPushed && !(await push(mirror, heads, outgoing, branch))) throw notLanded(mirror, branch);
  return branch;
}

/** Adds a commit to a branch that is still at its first parent. False if someone else has moved the branch. */
export async function pushOnto(mirror: Mirror, outgoing: Outgoing, branch: string): Promise<boolean> {
  const heads = await listBranches(mirror);
  const isAtParent = heads.get(branch) === outgoing.parents[0];
  if (isAtParent && (await push(mirror, heads, outgoing, branch))) return true;
  const head = isAtParent ? await mirror.remote.headOf(branch) : heads.get(branch);
  return head !== undefined && contains(mirror, head, outgoing.commit);
}

/**
 * The only way to the remote. The push adds this one commit and removes none: each parent is either the
 * branch's head, which the lease holds in place, or is on the target branch as the remote has it now.
 */
async function push(
  mirror: Mirror,
  heads: Heads,
  { commit, parents, target }: Outgoing,
  branch: string,
): Promise<boolean> {
  const seen = heads.get(branch);
  for (const parent of parents.filter((other) => other !== seen)) {
    if (!(await isOnRemote(mirror, parent, target ? heads.get(target) : undefined)))
      throw new ParentGone(mirror, parent, target);
  }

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
  heads: Heads,
  commit: string,
  wantedName: string,
  wasUsed: NameTest,
): Promise<{ branch: string; isPushed: boolean }> {
  // git cannot have both a branch `hula` and a branch `hula/x`.
  const [folder = ''] = wantedName.split('/');
  const stem = heads.has(folder) ? wantedName.replaceAll('/', '-') : wantedName;

  for (let attempt = 1; ; attempt++) {
    const branch = attempt === 1 ? stem : `${stem}.${attempt}`;
    const head = heads.get(branch);
    const isFolder = [...heads.keys()].some((other) => other.startsWith(`${branch}/`));
    if (head === undefined && !isFolder && !(await wasUsed(branch))) return { branch, isPushed: false };
    // A person may have built on our commit between our push and our retry.
    if (head !== undefined && (await contains(mirror, head, commit))) return { branch, isPushed: true };
  }
}
