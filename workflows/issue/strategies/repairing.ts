import type { StopReason } from '../../../contracts/content.ts';
import type { Proposal } from '../../../contracts/steps.ts';
import { addAttempts, markSentBack } from '../draft.ts';
import type { Task } from '../task.ts';
import { ifAble } from './ask.ts';
import { type Checked, checkAll, compareVerdicts, propose } from './attempts.ts';
import type { Coder } from './coders.ts';
import { review, sendBack } from './review.ts';

async function writeFirstAttempt(task: Task, coder: Coder): Promise<void> {
  const { attempts, amends } = task.state.draft;
  if (attempts.length === 0) addAttempts(task, { change: await coder(task, { amends }) });
}

/** One attempt, checked and left as it is. */
export function checkOnly(coder: Coder): (task: Task) => Promise<Proposal> {
  return async (task) => {
    await writeFirstAttempt(task, coder);
    const [attempt] = await checkAll(task);
    return propose(task, attempt as Checked, task.state.draft.sender ? 'unrepaired' : 'unrepairable');
  };
}

type Candidate = [attempt: Checked, ifFailing: StopReason];

/** Writes the code, checks and repairs it, and has it reviewed. Progress is kept in the draft, so this can start again anywhere. */
export function repairing(coder: Coder): (task: Task) => Promise<Proposal> {
  return async (task) => {
    const { reviewSteps } = task.state.setup;
    await writeFirstAttempt(task, coder);
    return propose(
      task,
      ...(await (reviewSteps ? reviewed(task, coder, reviewSteps) : repair(task, coder, 0))),
    );
  };
}

/** Gives the best of the attempts from an index on. */
async function repair(task: Task, coder: Coder, from: number): Promise<Candidate> {
  for (;;) {
    const attempts = (await checkAll(task)).slice(from);
    const best = bestOf(attempts);
    if (best.verdict.failed === 0 || best !== attempts.at(-1)) return [best, 'stalled'];
    if (attempts.length > task.state.setup.repairAttempts) return [best, 'exhausted'];

    // A model that cannot repair is no reason to keep the code from the reviewer.
    const change = await ifAble(coder(task, { amends: best.change, report: best.verdict.report }));
    if (!change || attempts.some((attempt) => attempt.change === change)) return [best, 'stalled'];
    addAttempts(task, { change });
  }
}

/** What a review finds goes back to the coder once. The answer is reviewed afresh, unless its checks are worse. */
async function reviewed(task: Task, coder: Coder, steps: number): Promise<Candidate> {
  const { draft } = task.state;
  let { sentBack } = draft;
  if (!sentBack) {
    const [first, stopReason] = await repair(task, coder, 0);
    const outcome = await review(task, first, steps);
    const change =
      'blob' in outcome && outcome.objections > 0 && (await sendBack(task, coder, first, outcome));
    if (!change || change === first.change) return [first, stopReason];
    sentBack = { reviewed: draft.attempts.indexOf(first), stopReason, answer: draft.attempts.length };
    markSentBack(task, sentBack);
    addAttempts(task, { change });
  }

  const earlier = draft.attempts[sentBack.reviewed] as Checked;
  const [best, stopReason] = await repair(task, coder, sentBack.answer);
  if (compareVerdicts(best.verdict, earlier.verdict) > 0) return [earlier, sentBack.stopReason];
  await review(task, best, steps);
  return [best, stopReason];
}

/** An attempt improves on the best so far if less is wrong, or as much but something new: fixing one error can reveal the next. */
function bestOf(attempts: Checked[]): Checked {
  return attempts.reduce((best, attempt) => {
    const difference = compareVerdicts(attempt.verdict, best.verdict);
    const isNew =
      attempts.find(({ verdict }) => verdict.fingerprint === attempt.verdict.fingerprint) === attempt;
    return difference < 0 || (difference === 0 && isNew) ? attempt : best;
  });
}
