import { condition } from '@temporalio/workflow';
import { modelStepInput, steps } from '../activities.ts';
import { blockedBy } from '../failures.ts';
import type { Task } from './task.ts';
import { explain } from './transitions.ts';

/** Someone is waiting for it, and can ask again. */
const SHORT_LIMITS = { startToCloseTimeout: '15 minutes', retry: { maximumAttempts: 3 } } as const;

/** Answers reviewers' questions one at a time, beside the task's own work. No gate and no decision waits for it. */
export async function explainInBackground(task: Task): Promise<never> {
  const { state } = task;
  for (;;) {
    await condition(
      () => !!state.inquiries?.open.length && state.status !== 'done' && task.recorder.isSettled,
    );
    const [inquiry] = state.inquiries?.open ?? [];
    if (!inquiry) continue;
    const { investigation, code } = state.conversations ?? {};
    const transcripts = { investigation: investigation?.transcript, code: code?.transcript };
    const outcome = await steps(`Answer a question about revision ${inquiry.revision}`, SHORT_LIMITS)
      .explainRevision({ ...modelStepInput(state), inquiry, transcripts })
      .then(
        (answer) => ({ answer }),
        (error) => ({ problem: blockedBy(error).reason }),
      );
    explain(task, inquiry, outcome);
  }
}
