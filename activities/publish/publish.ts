import type { Base, Code } from '../../contracts/content.ts';
import { publishedRevisionIn } from '../../contracts/events.ts';
import type { Approval } from '../../contracts/state.ts';
import type { PullRequest } from '../../contracts/task.ts';
import { findHosting } from '../../lib/config/connections.ts';
import { maskOfTask } from '../../lib/evidence/secrets-of-task.ts';
import type { Mirror } from '../../lib/git/mirror.ts';
import { ParentGone, pushNewBranch, pushOnto } from '../../lib/git/push.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { treeOf } from '../../lib/git/trees.ts';
import { ensurePullRequest, type Forge, type PullRequestState } from '../../lib/integrations/forge.ts';
import { findForge } from '../../lib/integrations/index.ts';
import { loadApproved } from '../../lib/integrations/pull-requests/approved.ts';
import { readTemplate } from '../../lib/integrations/pull-requests/pull-request-template.ts';
import {
  branchOf,
  describeFurtherCommit,
  type Published,
  pullRequestBody,
  titleOf,
} from '../../lib/integrations/pull-requests/text.ts';
import { BlockingError } from '../../lib/system/errors.ts';
import { pathsOf, restoreChange } from '../../lib/tasks/changes.ts';
import { diffAgainstBranch } from '../../lib/tasks/push-diff.ts';
import { addEvent, mirrorOf, type Step } from '../common/step.ts';
import { commitApproved } from './commit.ts';

const FIRST_PUSH = 'first-push';

export function requireForge({ settings, task, signal }: Step): Forge {
  const forge = findForge(settings, task.setup.repo, signal);
  if (forge) return forge;
  throw new BlockingError(
    'forge-auth',
    `There is no connection for ${task.setup.repo}.`,
    'Add it to hula.yml.',
  );
}

export interface FirstPush {
  branch: string;
  commit: string;
  /** Set where nothing was pushed, since the task has this from before a reset in Temporal. */
  pullRequest?: PullRequest;
  whyNoPullRequest?: string;
}

export async function pushBranch(step: Step, { approval }: { approval: Approval }): Promise<FirstPush> {
  await addEvent(step, 'step', 'Pushing the branch');
  const approved = await loadApproved(step, approval.revision);
  const mirror = mirrorOf(step);
  const name = branchOf(step.settings.config.publishing.branch, approved);
  const commit = await commitApproved(step, mirror, approval, approved);

  const { claims } = step.store;
  const earlier: FirstPush | undefined =
    JSON.parse((await claims.find(step.task.id, FIRST_PUSH)) ?? 'null') ?? undefined;
  const pullRequest = earlier && (await pullRequestOf(step, earlier.branch));
  if (earlier && pullRequest) return earlier.commit === commit ? earlier : { ...earlier, pullRequest };

  const branch = await pushNewBranch(
    mirror,
    { commit, parents: approved.code.parents, target: step.task.progress.base?.branch ?? null },
    name,
    async (wanted) => !!(await pullRequestOf(step, wanted)),
  );
  await claims.setIfAbsent(step.task.id, FIRST_PUSH, JSON.stringify({ branch, commit }));
  return { branch, commit, whyNoPullRequest: whyNoPullRequest(step, step.task.progress.base) };
}

function whyNoPullRequest({ settings, task }: Step, base: Base | null): string | undefined {
  if (!findHosting(settings, task.setup.repo))
    return 'No pull request is opened: the repository is not on a connected forge.';
  if (!base?.branch)
    return 'No pull request is opened: the base is not on the default branch; name its branch as the base.';
  return undefined;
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
  | { commit: string }
  | { obstacle: 'moved' | 'base-rewritten' | 'unshown' | 'unchanged' | Exclude<PullRequestState, 'open'> };

/** Adds an approved revision to the pull request's branch. */
export async function pushRevision(
  step: Step,
  { approval, branch, number }: { approval: Approval; branch: string; number: number },
): Promise<Pushed> {
  const { state, base } = await requireForge(step).pullRequest(number).read();
  if (state !== 'open') return { obstacle: state };

  const approved = await loadApproved(step, approval.revision);
  const { parents, tree } = approved.code;
  const [head = '', merged] = parents;
  const mirror = mirrorOf(step);
  await mirror.ensureCommit(head);
  if (!merged && tree === (await treeOf(mirror, head))) return { obstacle: 'unchanged' };
  if (!(await wasShown(step, mirror, approved.code))) return { obstacle: 'unshown' };

  await addEvent(step, 'step', 'Pushing to the branch');
  const commit = await commitApproved(
    step,
    mirror,
    approval,
    approved,
    merged ? `Merge ${base}` : await describeRound(step, approved),
  );
  try {
    return (await pushOnto(mirror, { commit, parents, target: base }, branch))
      ? { commit }
      : { obstacle: 'moved' };
  } catch (error) {
    if (error instanceof ParentGone) return { obstacle: 'base-rewritten' };
    throw error;
  }
}

async function describeRound({ store, task }: Step, approved: Published): Promise<string> {
  const events = await store.timeline.list(task.id, { types: ['approved', 'pushed'] });
  const pushed = await store.revisions.latest(task.id, 'code', publishedRevisionIn(events) ?? 0);
  // A secret that the subject's length cuts in two could not be masked later.
  return (await maskOfTask(store, task.id))(describeFurtherCommit(approved, pushed?.content.notes ?? ''));
}

/** A gate of format 1 showed only the diff against the base. That is enough if nobody else has pushed, and it names each file that changes. */
async function wasShown({ store, task }: Step, mirror: Mirror, code: Code): Promise<boolean> {
  const [head] = code.parents;
  if (code.push || head === code.base) return true;
  if (head !== task.progress.commit) return false;

  await restoreChange(store, mirror, code);
  const shown = pathsOf(code);
  return pathsOf(await diffAgainstBranch(store, mirror, code, code.parents)).every((path) =>
    shown.includes(path),
  );
}

/** Gives null where the repository is on no connected forge. */
export async function openPullRequest(
  step: Step,
  { revision, branch, base }: { revision: number; branch: string; base: Base },
): Promise<PullRequest | null> {
  const { settings, task } = step;
  const obstacle = whyNoPullRequest(step, base);
  if (obstacle) await addEvent(step, 'note', obstacle);
  const hosting = findHosting(settings, task.setup.repo);
  if (!hosting || !base.branch) return null;

  await addEvent(step, 'step', 'Opening the pull request');
  const approved = await loadApproved(step, revision);
  const mirror = mirrorOf(step);
  await mirror.ensureCommit(base.commit);
  const { title, draft } = settings.config.publishing;
  const mask = await maskOfTask(step.store, task.id);
  const request = {
    branch,
    base: base.branch,
    title: mask(titleOf(title, approved)),
    body: mask(pullRequestBody(approved, await readTemplate(await Snapshot.of(mirror, base.commit)))),
    isDraft: draft,
    reviewers: hosting.connection.pullRequestReviewers,
  };
  return ensurePullRequest(requireForge(step), request, (text) => addEvent(step, 'note', text));
}
