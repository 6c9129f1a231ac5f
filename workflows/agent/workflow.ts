import { isCancellation } from '@temporalio/workflow';
import type { AgentProgress, AgentStepInput } from '../../contracts/steps.ts';
import { steps } from '../activities.ts';
import { blockedBy } from '../failures.ts';

/** Keeps each history short. The task starts another of these workflows for the steps that follow. */
const RUN_LIMITS = { steps: 50, activities: 150 };

/** Think, act, observe. However it ends, it hands back the session, so that no step is lost. */
export async function agentWorkflow(input: AgentStepInput): Promise<AgentProgress> {
  const lastStep = input.session.steps + RUN_LIMITS.steps;
  let progress: AgentProgress = { session: input.session };

  try {
    progress = await steps('Brief the agent').briefAgent(input);
    for (
      let left = RUN_LIMITS.activities;
      left > 0 && goesOn(progress) && progress.session.steps < lastStep;
      left--
    ) {
      const { session } = progress;
      const step = `Step ${session.steps + 1}`;
      progress = session.reply
        ? await steps(`${step}: act`).takeAction({ ...input, session })
        : await steps(`${step}: think`).chooseAction({ ...input, session });
    }
    return progress;
  } catch (error) {
    return { session: progress.session, blocked: isCancellation(error) ? undefined : blockedBy(error) };
  }
}

function goesOn({ result, fallback, promptLimit, blocked }: AgentProgress): boolean {
  return !(result || fallback || promptLimit || blocked);
}
