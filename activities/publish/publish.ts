import type { Base } from '../../contracts/content.ts';
import type { Approval } from '../../contracts/state.ts';
import type { PullRequest } from '../../contracts/task.ts';
import { oneLine } from '../../contracts/wording.ts';
import { findHosting } from '../../lib/config/connections.ts';
import type { Mirror } from '../../lib/git/mirror.ts';
import { pushNewBranch, pushOnto } from '../../lib/git/push.ts';
import { GitFailure } from '../../lib/git/run.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { commitTree } from '../../lib/git/trees.ts';
import { ensurePullRequest, type Forge, type PullRequestState } from '../../lib/integrations/forge.ts';
import { findForge } from '../../lib/integrations/index.ts';
import { loadApproved } from '../../lib/integrations/pull-requests/approved.ts';
import { readTemplate } from '../../lib/integrations/pull-requests/pull-request-template.ts';
import {
  branchOf,
  commitMessage,
  type Published,
  pullRequestBody,
  titleOf,
} from '../../lib/integrations/pull-requests/text.ts';
import { BlockingError } from '../../lib/system/errors.ts';
import { restoreChange } from '../../lib/tasks/changes.ts';
import { addEvent, mirrorOf, type Step } from '../shared/step.ts';

const FIRST_PUSH = 'first-push';
const FOR_SIGNING = ['HOME', 'GNUPGHOME', 'SSH_AUTH_SOCK', 'XDG_RUNTIME_DIR'];

export function requireForge({ settings, task, signal }: Step): Forge {
  const forge = findForge(settings, task.setup.repo, signal);
  if (forge) return forge;
  throw new BlockingError(
    'forge-auth',
    `There is no connection for ${task.setup.repo}.`,
    'Add it to hula.yml.',
  );
}

/** The first try's commit is kept. A signature, or a changed setting, would make the next try's differ, and so make a second branch. */
async function commitOnce(
  step: Step,
  mirror: Mirror,
  { revision, at }: Approval,
  approved: Published,
  subject?: string,
): Promise<string> {
  const { store, settings, task } = step;
  const { author, publishing } = settings.config;
  const { tree, parents } = approved.code;
  for (const parent of parents) await mirror.ensureCommit(parent);
  await restoreChange(store, mirror, approved.code);

  const make = async (): Promise<string> => {
    const env = Object.fromEntries(
      FOR_SIGNING.flatMap((name) => (settings.inherited[name] ? [[name, settings.inherited[name]]] : [])),
    );
    const message = commitMessage(publishing.commit, approved, subject);
    const signing = publishing.signing && { ...publishing.signing, env };
    const commit = await commitTree(mirror, { tree, parents, message, author, time: at, signing }).catch(
      (error) => {
        if (!signing || !(error instanceof GitFailure)) throw error;
        throw new BlockingError(
          'signing-failed',
          `The commit could not be signed: ${oneLine(error.message)}`,
          'Check publishing.signing, and that its key needs no passphrase.',
        );
      },
    );
    return (await mirror.bytes(['cat-file', 'commit', commit])).toString('base64');
  };
  const key = `commit:${revision}`;
  const object =
    (await store.claims.find(task.id, key)) ?? (await store.claims.settle(task.id, key, await make()));
  return mirror.text(['hash-object', '-t', 'commit', '-w', '--stdin'], {
    input: Buffer.from(object, 'base64'),
  });
}

export interface FirstPush {
  branch: string;
  commit: string;
  /** Set where nothing was pushed, since the task has this from before a reset in Temporal. */
  pullRequest?: PullRequest;
}

export async function pushBranch(step: Step, { approval }: { approval: Approval }): Promise<FirstPush> {
  await addEvent(step, 'step', 'Pushing the branch');
  const approved = await loadApproved(step, approval.revision);
  const mirror = mirrorOf(step);
  const name = branchOf(step.settings.config.publishing.branch, approved);
  const commit = await commitOnce(step, mirror, approval, approved);

  const { claims } = step.store;
  const earlier: FirstPush | undefined =
    JSON.parse((await claims.find(step.task.id, FIRST_PUSH)) ?? 'null') ?? undefined;
  const pullRequest = earlier && (await pullRequestOf(step, earlier.branch));
  if (earlier && pullRequest) return earlier.commit === commit ? earlier : { ...earlier, pullRequest };

  const branch = await pushNewBranch(
    mirror,
    commit,
    name,
    async (wanted) => !!(await pullRequestOf(step, wanted)),
  );
  await claims.settle(step.task.id, FIRST_PUSH, JSON.stringify({ branch, commit }));
  return { branch, commit };
}

/** A deleted branch leaves its pull request behind, which a new branch of that name would be taken to have. */
async function pullRequestOf(
  { settings, task, signal }: Step,
  branch: string,
): Promise<PullRequest | undefined> {
  const target = task.progress.base?.branch;
  return target ? findForge(settings, task.setup.repo, signal)?.findPullRequest(branch, target) : undefined;
}

export type Pushed =
  { commit: string } | { obstacle: 'moved' | 'unchanged' | Exclude<PullRequestState, 'open'> };

/** Adds an approved revision to the pull request's branch. */
export async function pushRevision(
  step: Step,
  { approval, branch, number }: { approval: Approval; branch: string; number: number },
): Promise<Pushed> {
  const { state, base } = await requireForge(step).pullRequest(number).read();
  if (state !== 'open') return { obstacle: state };

  const approved = await loadApproved(step, approval.revision);
  const [head = '', merged] = approved.code.parents;
  const mirror = mirrorOf(step);
  await mirror.ensureCommit(head);
  if (!merged && approved.code.tree === (await mirror.text(['rev-parse', `${head}^{tree}`])))
    return { obstacle: 'unchanged' };

  await addEvent(step, 'step', 'Pushing to the branch');
  const commit = await commitOnce(
    step,
    mirror,
    approval,
    approved,
    merged ? `Merge ${base}` : 'Revise after review',
  );
  return (await pushOnto(mirror, commit, branch, head)) ? { commit } : { obstacle: 'moved' };
}

/** Gives null where the repository is on no connected forge. */
export async function openPullRequest(
  step: Step,
  { revision, branch, base }: { revision: number; branch: string; base: Base },
): Promise<PullRequest | null> {
  const { settings, task } = step;
  const hosting = findHosting(settings, task.setup.repo);
  if (!hosting || !base.branch) {
    const cause = hosting
      ? 'the base is not on the default branch; name its branch as the base'
      : 'the repository is not on a connected forge';
    await addEvent(step, 'note', `No pull request is opened: ${cause}.`);
    return null;
  }

  await addEvent(step, 'step', 'Opening the pull request');
  const approved = await loadApproved(step, revision);
  const mirror = mirrorOf(step);
  await mirror.ensureCommit(base.commit);
  const { title, draft } = settings.config.publishing;
  const request = {
    branch,
    base: base.branch,
    title: titleOf(title, approved),
    body: pullRequestBody(approved, await readTemplate(await Snapshot.of(mirror, base.commit))),
    isDraft: draft,
    reviewers: hosting.connection.pullRequestReviewers,
  };
  return ensurePullRequest(requireForge(step), request, (text) => addEvent(step, 'note', text));
}
