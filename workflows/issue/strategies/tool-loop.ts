import { executeChild, uuid4 } from '@temporalio/workflow';
import type { AgentSession } from '../../../contracts/state.ts';
import type { AgentProgress } from '../../../contracts/steps.ts';
import { CHILD_ID_SEPARATOR } from '../../../contracts/temporal.ts';
import { modelStepInput, unlessInterrupted } from '../../activities.ts';
import type { agentWorkflow } from '../../agent/workflow.ts';
import { blockingFailure, type Task } from '../task.ts';
import { type Coder, editBlocks, type Job } from './coders.ts';

const FRESH: AgentSession = { transcript: null, change: null, reply: null, steps: 0, report: null };

/** An agent with tools. Repairs go on in the same conversation. Where tools cannot be used, edit blocks are. */
export const toolLoop: Coder = async (task, job) => {
  const { state } = task;
  const { draft } = state;

  while (!draft.hasFallenBack) {
    const { result, fallback, promptLimit, blocked } = await unlessInterrupted(runSteps(task, job));
    if (result) return result;
    if (blocked) throw blockingFailure(blocked);
    state.promptLimit = promptLimit ?? state.promptLimit;
    if (!fallback) continue;

    Object.assign(draft, { hasFallenBack: true, session: undefined, unfinished: draft.session?.change });
    task.note('note', `The hula strategy takes over: ${fallback}`);
    await task.recorder.settle();
  }
  const change = await editBlocks(task, { ...job, amends: draft.unfinished ?? job.amends });
  draft.unfinished = null;
  return change;
};

async function runSteps({ state }: Task, job: Job): Promise<AgentProgress> {
  const { draft, setup } = state;
  const session = draft.session ?? FRESH;
  const progress = await executeChild<typeof agentWorkflow>('agentWorkflow', {
    workflowId: `${state.id}${CHILD_ID_SEPARATOR}agent-${uuid4().slice(0, 8)}`,
    staticSummary: job.report ? 'The agent repairs the failing checks' : 'The agent writes the code',
    args: [{ ...modelStepInput(state), ...job, session, mostSteps: setup.agentSteps }, setup.tries],
  });

  draft.session = progress.session;
  // A reviewer who interrupts with feedback has the work so far amended, not thrown away.
  if (state.draft !== draft && state.draft.isAmendment)
    state.draft.amends = progress.session.change ?? state.draft.amends;
  return progress;
}
