import { LIMITS } from '../../../contracts/limits.ts';
import type { AgentProgress, Proposal } from '../../../contracts/steps.ts';
import { isQuestion } from '../../../contracts/task.ts';
import { stepInput, steps, unlessInterrupted } from '../../activities.ts';
import { blockingFailure, orElse } from '../../failures.ts';
import { keepSetupSession } from '../draft.ts';
import type { Task } from '../task.ts';
import { limitPrompts } from '../transitions.ts';
import { runChild } from './agent.ts';
import { once } from './ask.ts';

/** Makes one stage's result. */
export type RunStage = (task: Task) => Promise<Proposal>;

/** Where the tests do not run, the agent first proposes a recipe. The stage neither waits for its approval nor needs one. */
export function settingUpFirst(stage: RunStage): RunStage {
  return async (task) => {
    const { state } = task;
    const input = { ...stepInput(state), chosen: state.checks };
    const diagnosis = await once(task, 'diagnosis', () =>
      unlessInterrupted(orElse(steps('See whether the tests run').diagnoseSetup(input), null)),
    );
    if (diagnosis)
      await once(task, 'set-up', async () => {
        const failure = await runAgent(task, diagnosis);
        await unlessInterrupted(
          orElse(steps('Record the set-up').concludeSetup({ diagnosis, failure }), null),
        );
        return null;
      });
    return stage(task);
  };
}

/** Returns why there is no recipe, if there is none. Only a question holds the task up. */
async function runAgent(task: Task, diagnosis: string): Promise<string | undefined> {
  for (;;) {
    const { result, fallback, promptLimit, blocked } = await unlessInterrupted(runSteps(task, diagnosis));
    if (blocked && isQuestion(blocked)) throw blockingFailure(blocked);
    if (result || fallback || blocked) return fallback ?? blocked?.reason;
    limitPrompts(task, promptLimit ?? task.state.promptLimit);
  }
}

async function runSteps(task: Task, diagnosis: string): Promise<AgentProgress> {
  const { state } = task;
  const { draft, setup } = state;
  const mostSteps = Math.min(setup.agentSteps, LIMITS.setupSteps);
  const progress = await runChild(
    task,
    { role: 'setup', diagnosis, amends: null },
    draft.setupSession,
    mostSteps,
  );
  if (state.draft === draft) keepSetupSession(task, progress.session);
  return progress;
}
