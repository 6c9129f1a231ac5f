import type { NewEvent } from '../../contracts/events.ts';
import type { Progress } from '../../contracts/state.ts';
import type { Dispatch } from '../../contracts/steps.ts';
import type { PullRequest } from '../../contracts/task.ts';
import { findHosting, isSameName } from '../../lib/config/connections.ts';
import type { ConnectionStep } from '../../lib/integrations/tickets/read-ticket.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { BlockingError, InputError } from '../../lib/system/errors.ts';
import type { Step } from '../common/step.ts';
import { sendNotifications } from '../notify/channels.ts';
import { openPullRequest, requireForge } from './publish.ts';

const WATCHED_DAYS = 60;

/** A task that ended at a branch has no workflow left, so its record is written here. */
async function record(step: Step, changes: Partial<Progress>, event: NewEvent): Promise<Step> {
  const { store, task } = step;
  await store.tasks.project(task.id, task.version + 1, { ...task.progress, ...changes }, [event]);
  const now = { ...step, task: await store.tasks.get(task.id) };
  await sendNotifications(now).catch((error) =>
    error instanceof BlockingError ? false : Promise.reject(error),
  );
  return now;
}

function link(step: Step, pullRequest: PullRequest, verb: string, sender?: string): Promise<Step> {
  return record(
    step,
    { pullRequest },
    {
      key: 'by-hand:opened',
      type: 'pull-request-opened',
      text: `${verb} ${pullRequest.url}`,
      data: { ...pullRequest },
      sender,
    },
  );
}

/** Opens the pull request of a branch that a person took to finish, or links the one that they have opened. */
export async function raisePullRequest(step: Step, actor: string): Promise<void> {
  const { status, branch, base, live, pullRequest } = step.task.progress;
  if (pullRequest) return;
  if (status !== 'done' || !branch || !base || !live.code)
    throw new InputError(
      'Only a task that has ended at a branch can raise its pull request later.',
      'not-allowed',
    );

  const opened = await openPullRequest(step, { revision: live.code, branch, base });
  if (!opened)
    throw new InputError(
      'The repository is on no connected forge, or the base is on no branch.',
      'not-allowed',
    );
  await link(step, opened, 'Opened', actor);
}

/** True if the branch's pull request was merged or closed. */
async function pollBranch(first: Step): Promise<boolean> {
  const { branch, base } = first.task.progress;
  const forge = requireForge(first);
  const pull =
    first.task.progress.pullRequest ??
    (branch && base?.branch && (await forge.findPullRequest(branch, base.branch)));
  if (!pull) return false;

  const step = first.task.progress.pullRequest ? first : await link(first, pull, 'Linked');
  const { state: outcome } = await forge.pullRequest(pull.number).read();
  if (outcome !== 'open')
    await record(
      step,
      { outcome },
      { key: 'by-hand:done', type: 'done', text: `The pull request was ${outcome}.`, data: { outcome } },
    );
  return outcome !== 'open';
}

/** Looks for the pull requests of branches that people took over. With a project, that one's open pull requests are woken too. */
export async function readRepositories(
  watch: ConnectionStep,
  { project }: { project: string | null },
): Promise<Dispatch[]> {
  const { store, settings, connection } = watch;
  const isHere = ({ setup }: TaskRecord): boolean => {
    const hosting = findHosting(settings, setup.repo);
    return (
      hosting?.connection.name === connection.name &&
      (project === null || isSameName(hosting.project, project))
    );
  };

  const groups: string[] = [];
  for (const task of (
    await store.tasks.listBranched(new Date(Date.now() - WATCHED_DAYS * 24 * 3_600_000))
  ).filter(isHere)) {
    const hasEnded = await pollBranch({ ...watch, task }).catch((error) =>
      error instanceof BlockingError ? false : Promise.reject(error),
    );
    if (hasEnded && task.group) groups.push(task.group);
  }
  const following =
    project === null
      ? []
      : (await store.tasks.listOpen()).filter((task) => task.progress.branch && isHere(task));
  return [...groups, ...following.map(({ id }) => id)].map((taskId) => ({
    taskId,
    signal: 'wake',
    payload: {},
  }));
}
