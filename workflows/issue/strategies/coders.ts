import type { CodeStepInput } from '../../../contracts/steps.ts';
import { modelStepInput, steps, unlessInterrupted } from '../../activities.ts';
import { blockingFailure } from '../../failures.ts';
import { keepWork } from '../draft.ts';
import type { Task } from '../task.ts';
import { ask } from './ask.ts';

/** What to write: a change on top of another or of the base, and with a report, one that fixes its checks. */
export type Job = Pick<CodeStepInput, 'amends' | 'report' | 'isReview' | 'sample' | 'reproducer'>;

/** Writes one change, and gives its blob. */
export type Coder = (task: Task, job: Job) => Promise<string>;

function summaryOf({ state }: Task, { amends, report, isReview, sample }: Job): string {
  if (isReview) return 'Work on what the review found';
  if (report) return `Repair the failing checks (round ${state.draft.attempts.length})`;
  if (sample !== undefined) return `Write candidate ${sample + 1}`;
  return amends ? 'Amend the code as the reviewer asked' : 'Write the code for the approved plan';
}

/** One reply of SEARCH/REPLACE blocks, asked for again if it does not apply. */
export const editBlocks: Coder = (task, job) =>
  ask(task, job.report ? 'repairCode' : 'generateCode', summaryOf(task, job), job);

export const oneRequest: Coder = (task, job) =>
  ask(
    task,
    'generateCode',
    summaryOf(task, job),
    { ...job, isOneShot: true },
    { unusable: 1, 'wants-more': 1 },
  );

/** Another coding agent, in the sandbox. If a block cuts it short, it goes on from its files after `resume`. */
export const externalAgent: Coder = async (task, job) => {
  const { state } = task;
  const summary = `${summaryOf(task, job)}, with the external agent`;
  const latest = state.change?.blob ?? null;
  const input = { ...modelStepInput(state), ...job, unfinished: latest === job.amends ? null : latest };

  const outcome = await unlessInterrupted(steps(summary).runExternalAgent(input));
  if ('result' in outcome) return outcome.result;
  keepWork(task, outcome.unfinished);
  throw blockingFailure(outcome.blocked);
};
