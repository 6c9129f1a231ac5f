import type { Mirror } from './mirror.ts';

/** The commit at the head of each branch, by the branch's name. */
export type Heads = Map<string, string>;

export async function listBranches(mirror: Mirror): Promise<Heads> {
  const { heads } = await mirror.remote.refs('refs/heads/*');
  const branches = [...heads].filter(([ref]) => ref.startsWith('refs/heads/'));
  return new Map(branches.map(([ref, commit]) => [ref.slice('refs/heads/'.length), commit]));
}

export async function contains(mirror: Mirror, head: string, commit: string): Promise<boolean> {
  if (head === commit) return true;
  await mirror.ensureCommit(head);
  return (await mirror.countCommits(head, commit)) === 0;
}

/** Whether the remote holds a commit of the mirror's now: under the head that is given, or else under any of its refs. */
export async function isOnRemote(mirror: Mirror, commit: string, head?: string): Promise<boolean> {
  if (head) return contains(mirror, head, commit);

  const { heads } = await mirror.remote.refs();
  const tips = [...new Set(heads.values())];
  if (tips.includes(commit)) return true;

  // Fetching one branch that the mirror lacks brings all branches and tags up to date.
  const fetchable = [...heads].flatMap(([ref, tip]) =>
    /^(HEAD$|refs\/heads\/|.*\^\{\}$)/.test(ref) ? `${tip}\n` : [],
  );
  const [, missing] =
    /^(\w+) missing$/m.exec(
      await mirror.text(['cat-file', '--batch-check'], { input: fetchable.join('') }),
    ) ?? [];
  if (missing) await mirror.ensureCommit(missing);

  const input = tips.map((tip) => `^${tip}\n`).join('');
  return (
    (await mirror.text(['rev-list', '--max-count=1', commit, '--ignore-missing', '--stdin'], { input })) ===
    ''
  );
}
