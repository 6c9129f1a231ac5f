import { ApplicationFailure } from '@temporalio/workflow';
import type { StopReason } from '../../contracts/content.ts';
import type { Attempt, Verdict } from '../../contracts/state.ts';
import type { Proposal } from '../../contracts/steps.ts';
import { stepInput, steps, unlessInterrupted } from '../activities.ts';
import { blockedBy, type Task } from '../task.ts';
import { ask, UNUSABLE_REPLIES } from './ask.ts';

/** Writes the code, then checks and repairs it. Progress is kept in the draft, so this can start again anywhere. */
export async function writeAndRepair(task: Task): Promise<Proposal> {
  const { state } = task;
  const { draft } = state;
  const { attempts, amends } = draft;

  if (attempts.length === 0) {
    const summary = amends ? 'Amend the code as the reviewer asked' : 'Write the code for the approved plan';
    attempts.push({
      change: await ask(task, summary, (activities, input) => activities.generateCode({ ...input, amends })),
    });
  }

  for (;;) {
    const verdicts = await checkAll(task, attempts);
    const { best, hasImproved } = rank(verdicts);
    const finish = (stopReason: StopReason): Proposal => ({
      kind: 'code',
      attempts,
      chosen: best,
      stopReason,
    });
    const { failed, skipped, report } = verdicts[best] as Verdict;

    if (failed === 0) return finish(skipped > 0 ? 'incomplete' : 'passed');
    if (draft.sender) return finish('unrepaired');
    if (!hasImproved) return finish('stalled');
    if (attempts.length > state.setup.repairAttempts) return finish('exhausted');

    const change = await repair(task, (attempts[best] as Attempt).change, report);
    if (attempts.some((attempt) => attempt.change === change) || !change) return finish('stalled');
    attempts.push({ change });
  }
}

async function checkAll({ state }: Task, attempts: Attempt[]): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  for (const [index, attempt] of attempts.entries()) {
    const input = { ...stepInput(state), change: attempt.change, only: state.draft.onlyChecks };
    attempt.verdict ??= await unlessInterrupted(steps(state, `Check attempt ${index + 1}`).runChecks(input));
    verdicts.push(attempt.verdict);
  }
  return verdicts;
}

/** A model that cannot repair is no reason to keep the code from the reviewer. */
async function repair(task: Task, amends: string, report: string): Promise<string | undefined> {
  const summary = `Repair the failing checks (round ${task.state.draft.attempts.length})`;
  try {
    return await ask(task, summary, (activities, input) =>
      activities.repairCode({ ...input, amends, report }),
    );
  } catch (error) {
    if (error instanceof ApplicationFailure && blockedBy(error).code === UNUSABLE_REPLIES) return undefined;
    throw error;
  }
}

/** An attempt improves on the best so far if less is wrong, or as much but something new: mending one fault can bare the next. */
function rank(verdicts: Verdict[]): { best: number; hasImproved: boolean } {
  let best = 0;
  for (const [index, verdict] of verdicts.entries()) {
    const rival = verdicts[best] as Verdict;
    const difference =
      verdict.syntaxErrors - rival.syntaxErrors ||
      // A check that no longer runs has not been mended.
      verdict.failed + verdict.skipped - (rival.failed + rival.skipped) ||
      verdict.skipped - rival.skipped ||
      verdict.findings - rival.findings;
    const isNew = verdicts.findIndex(({ fingerprint }) => fingerprint === verdict.fingerprint) === index;
    if (difference < 0 || (difference === 0 && isNew)) best = index;
  }
  return { best, hasImproved: best === verdicts.length - 1 };
}
