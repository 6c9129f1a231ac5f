import type { CodeStepInput } from '../../../contracts/steps.ts';
import { modelStepInput, steps, unlessInterrupted } from '../../activities.ts';
import { blockingFailure, type Task } from '../task.ts';
import { ask } from './ask.ts';

/** What to write: a change on top of another or of the base, and with a report, one that fixes its checks. */
export type Job = Pick<CodeStepInput, 'amends' | 'report' | 'sample' | 'reproducer'>;

/** Writes one change, and gives its blob. */
export type Coder = (task: Task, job: Job) => Promise<string>;

function summaryOf({ state }: Task, { amends, report, sample }: Job): string {
  if (report) return `Repair the failing checks (round ${state.draft.attempts.length})`;
  if (sample !== undefined) return `Write candidate ${sample + 1}`;
  return amends ? 'Amend the code as the reviewer asked' : 'Write the code for the approved plan';
}

/** One reply of SEARCH/REPLACE blocks, asked for again if it does not apply. */
export const editBlocks: Coder = (task, job) =>
  ask(task, summaryOf(task, job), (activities, input) =>
    activities[job.report ? 'repairCode' : 'generateCode']({ ...input, ...job }),
  );

export const oneRequest: Coder = (task, job) =>
  ask(
    task,
    summaryOf(task, job),
    (activities, input) => activities.generateCode({ ...input, ...job, isOneShot: true }),
    { unusable: 1, 'wants-more': 1 },
  );

/** Another coding agent, in the sandbox. If a block cuts it short, it goes on from its files after `resume`. */
export const externalAgent: Coder = async (task, job) => {
  const { state } = task;
  const { draft } = state;
  const summary = `${summaryOf(task, job)}, with the external agent`;
  const input = { ...modelStepInput(state), ...job, unfinished: draft.unfinished ?? null };

  const outcome = await unlessInterrupted(steps(state, summary).runExternalAgent(input));
  draft.unfinished = 'result' in outcome ? null : outcome.unfinished;
  if ('result' in outcome) return outcome.result;
  throw blockingFailure(outcome.blocked);
};
