import type { Base, LiveRevisions } from '../../contracts/content.ts';
import { POLICY_ACTOR } from '../../contracts/events.ts';
import type { Approval } from '../../contracts/state.ts';
import type { PullRequest } from '../../contracts/task.ts';
import { publicUrl } from '../config/settings.ts';
import { pushNewBranch } from '../git/push.ts';
import { commitTree } from '../git/trees.ts';
import { ensurePullRequest, type PullRequestState } from '../services/forge.ts';
import { findForge } from '../services/forges.ts';
import { Blocker, PassingFault } from '../system/faults.ts';
import { restoreChange } from '../tasks/changes.ts';
import { issueOf } from '../tasks/view.ts';
import { commitMessage, type Published, pullRequestBody, titleOf } from './publish-text.ts';
import { mirrorOf, type Step, tell } from './step.ts';

export interface PublishInput {
  live: LiveRevisions;
  approval: Approval;
}

async function loadApproved(step: Step, { live, approval }: PublishInput): Promise<Published> {
  const { store, settings, task } = step;
  // The code is found by the approval's own number, so nothing else can be published under it.
  const revision = await store.revisions.find(task.id, approval.revision, live);
  if (revision?.kind !== 'code') throw new Error(`Revision ${approval.revision} is not code.`);

  return {
    taskId: task.id,
    taskUrl: `${publicUrl(settings)}/tasks/${task.id}`,
    revision: revision.number,
    issue: await issueOf(store, task, live),
    plan: await store.revisions.require(task.id, 'plan', live),
    code: revision.code,
    approver: approval.sender ? await store.timeline.labelOf(task.id, approval.sender) : POLICY_ACTOR,
  };
}

export async function pushBranch(
  step: Step,
  input: PublishInput,
): Promise<{ branch: string; commit: string }> {
  await tell(step, 'step', 'Pushing the branch');
  const approved = await loadApproved(step, input);
  const mirror = mirrorOf(step);
  await restoreChange(step.store, mirror, approved.code);

  const commit = await commitTree(mirror, {
    tree: approved.code.tree,
    parents: approved.code.parents,
    message: commitMessage(approved),
    author: step.settings.config.author,
    time: input.approval.at,
  });
  return { commit, branch: await pushNewBranch(mirror, commit, `hula/${step.task.id}`) };
}

/** Gives null where the repository is on no connected forge. */
export async function openPullRequest(
  step: Step,
  input: PublishInput & { branch: string; base: Base },
): Promise<PullRequest | null> {
  const forge = findForge(step.settings, step.task.setup.repo, step.signal);
  if (!forge || !input.base.branch) {
    const cause = forge
      ? 'the base is not on the default branch; name its branch as the base'
      : 'the repository is not on a connected forge';
    await tell(step, 'note', `No pull request is opened: ${cause}.`);
    return null;
  }

  await tell(step, 'step', 'Opening the pull request');
  const approved = await loadApproved(step, input);
  const text = { title: titleOf(approved.issue), body: pullRequestBody(approved) };
  return ensurePullRequest(forge, { ...text, branch: input.branch, base: input.base.branch });
}

export async function checkPullRequest(
  step: Step,
  { number }: { number: number },
): Promise<PullRequestState> {
  const { repo } = step.task.setup;
  const forge = findForge(step.settings, repo, step.signal);
  if (!forge)
    throw new Blocker(
      'forge-auth',
      `There is no longer a connection for ${repo}.`,
      'Put it back in hula.yml.',
    );

  try {
    return await forge.stateOf(number);
  } catch (error) {
    // The next poll is the retry.
    if (error instanceof PassingFault) return 'open';
    throw error;
  }
}
