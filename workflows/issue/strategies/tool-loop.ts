import { executeChild, uuid4 } from '@temporalio/workflow';
import type { AgentSession } from '../../../contracts/state.ts';
import type { AgentProgress } from '../../../contracts/steps.ts';
import { AGENT_WORKFLOW_TYPE, CHILD_ID_SEPARATOR } from '../../../contracts/temporal.ts';
import { modelStepInput, unlessInterrupted } from '../../activities.ts';
import type { agentWorkflow } from '../../agent/workflow.ts';
import { blockingFailure } from '../../failures.ts';
import { fallBack, keepInterruptedWork, keepSession } from '../draft.ts';
import { ancestryOf } from '../state.ts';
import type { Task } from '../task.ts';
import { limitPrompts } from '../transitions.ts';
import { type Coder, editBlocks, type Job } from './coders.ts';

const FRESH: AgentSession = { transcript: null, change: null, reply: null, steps: 0, report: null };

/** An agent with tools. Repairs go on in the same conversation. Where tools cannot be used, edit blocks are. */
export const toolLoop: Coder = async (task, job) => {
  const { state } = task;
  const { draft } = state;

  while (!draft.agent.hasFallenBack) {
    const { result, fallback, promptLimit, blocked } = await unlessInterrupted(runSteps(task, job));
    if (result) return result;
    if (blocked) throw blockingFailure(blocked);
    limitPrompts(task, promptLimit ?? state.promptLimit);
    if (!fallback) continue;

    fallBack(task, fallback);
    await task.recorder.settle();
  }
  return editBlocks(task, { ...job, amends: state.change?.blob ?? job.amends });
};

async function runSteps(task: Task, job: Job): Promise<AgentProgress> {
  const { state } = task;
  const { draft, setup } = state;
  const ancestry = ancestryOf(state);
  const session = draft.agent.session ?? FRESH;
  const progress = await executeChild<typeof agentWorkflow>(AGENT_WORKFLOW_TYPE, {
    workflowId: `${state.id}${CHILD_ID_SEPARATOR}agent-${uuid4().slice(0, 8)}`,
    staticSummary: job.report ? 'The agent repairs the failing checks' : 'The agent writes the code',
    args: [{ ...modelStepInput(state), ...job, session, mostSteps: setup.agentSteps }],
  });

  if (state.draft === draft) keepSession(task, progress.session);
  else keepInterruptedWork(task, ancestry, progress.session.change);
  return progress;
}
