import type { Proposal } from '../../../contracts/steps.ts';
import { addAttempts } from '../draft.ts';
import type { Task } from '../task.ts';
import { ifAble } from './ask.ts';
import { type Checked, checkAll, compareVerdicts, propose } from './attempts.ts';
import type { Coder } from './coders.ts';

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

/** Writes the code, then checks and repairs it. Progress is kept in the draft, so this can start again anywhere. */
export function repairing(coder: Coder): (task: Task) => Promise<Proposal> {
  return async (task) => {
    const { setup } = task.state;
    await writeFirstAttempt(task, coder);

    for (;;) {
      const attempts = await checkAll(task);
      const best = bestOf(attempts);
      if (best.verdict.failed === 0 || best !== attempts.at(-1)) return propose(task, best, 'stalled');
      if (attempts.length > setup.repairAttempts) return propose(task, best, 'exhausted');

      // A model that cannot repair is no reason to keep the code from the reviewer.
      const change = await ifAble(coder(task, { amends: best.change, report: best.verdict.report }));
      if (!change || attempts.some((attempt) => attempt.change === change))
        return propose(task, best, 'stalled');
      addAttempts(task, { change });
    }
  };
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
