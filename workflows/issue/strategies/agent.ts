import { executeChild, uuid4 } from '@temporalio/workflow';
import type { AgentSession } from '../../../contracts/state.ts';
import type { AgentProgress, AgentStepInput, Proposal } from '../../../contracts/steps.ts';
import { AGENT_WORKFLOW_TYPE, CHILD_ID_SEPARATOR } from '../../../contracts/temporal.ts';
import { modelStepInput, stepInput, steps, unlessInterrupted } from '../../activities.ts';
import type { agentWorkflow } from '../../agent/workflow.ts';
import { blockingFailure } from '../../failures.ts';
import { fallBack, keepInterruptedWork, keepSession, keepWork } from '../draft.ts';
import { ancestryOf } from '../state.ts';
import type { Task } from '../task.ts';
import { keepConversation, limitPrompts } from '../transitions.ts';
import { once } from './ask.ts';
import { type Coder, editBlocks, type Job } from './coders.ts';
import { pickFromShortlist } from './localizers.ts';
import { planFileByFile } from './planners.ts';

type AgentJob = Job &
  Pick<AgentStepInput, 'role' | 'earlier' | 'investigation' | 'baseChecks' | 'diagnosis' | 'checked'> &
  Partial<Pick<AgentStepInput, 'promptLimit'>>;

const FRESH: AgentSession = { transcript: null, change: null, reply: null, steps: 0, report: null };

const SUMMARIES = {
  files: 'The agent investigates the issue',
  plan: 'The agent works out the plan',
  code: 'The agent writes the code',
  setup: 'The agent works out how to run the tests',
  review: 'A model reviews the change',
};

/** One conversation gives the files and then the plan. A model that cannot use tools is asked once for each. */
export function investigate(role: 'files' | 'plan'): (task: Task) => Promise<Proposal> {
  return async (task) => {
    const content = await runAgent(task, {
      role,
      amends: null,
      earlier: task.state.conversations?.investigation,
    });
    if (content) return { kind: role, content };
    return role === 'files' ? pickFromShortlist(task) : planFileByFile(task);
  };
}

/** Starts with what the investigation learnt. Feedback and review comments go on in its conversation. */
export const codingAgent: Coder = async (task, job) => {
  const { state } = task;
  const { conversations, draft } = state;
  const baseChecks = await once(task, 'base checks', () =>
    unlessInterrupted(steps("Run the base's tests").testBase({ ...stepInput(state), chosen: state.checks })),
  );
  const earlier = draft.isAmendment || job.amends ? conversations?.code : undefined;
  return writeCode(task, {
    ...job,
    earlier,
    baseChecks,
    investigation: conversations?.investigation?.transcript,
  });
};

/** Repairs go on in the same conversation. Where tools cannot be used, edit blocks are. */
export async function writeCode(task: Task, job: AgentJob): Promise<string> {
  const { amends, report, isReview, sample, reproducer } = job;
  const result = await runAgent(task, job);
  return (
    result ??
    editBlocks(task, { report, isReview, sample, reproducer, amends: task.state.change?.blob ?? amends })
  );
}

/** Returns the blob of the agent's result, or nothing if the work has to be done without tools. */
async function runAgent(task: Task, job: AgentJob): Promise<string | undefined> {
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
  return undefined;
}

async function runSteps(task: Task, job: AgentJob): Promise<AgentProgress> {
  const { state } = task;
  const { draft, setup } = state;
  const { role = 'code' } = job;
  const ancestry = ancestryOf(state);
  const progress = await runChild(task, job, draft.agent.session, setup.agentSteps);

  const { session, blocked } = progress;
  if (setup.parts.coder === 'agent' && (session.transcript || blocked?.code === 'agent-stuck'))
    keepConversation(
      task,
      role === 'code' ? 'code' : 'investigation',
      session.transcript ? session : undefined,
    );
  if (state.draft === draft) keepSession(task, session);
  // What an investigation changes is an experiment.
  if (role === 'code' && state.draft === draft) keepWork(task, session.change);
  else if (role === 'code') keepInterruptedWork(task, ancestry, session.change);
  return progress;
}

/** Takes a conversation some steps further, in a workflow of its own. */
export function runChild(
  { state }: Task,
  job: AgentJob,
  session: AgentSession | null | undefined,
  mostSteps: number,
): Promise<AgentProgress> {
  return executeChild<typeof agentWorkflow>(AGENT_WORKFLOW_TYPE, {
    workflowId: `${state.id}${CHILD_ID_SEPARATOR}agent-${uuid4().slice(0, 8)}`,
    staticSummary: job.report
      ? `The agent repairs what the ${job.isReview ? 'review' : 'checks'} found`
      : SUMMARIES[job.role ?? 'code'],
    args: [{ ...modelStepInput(state), ...job, session: session ?? FRESH, mostSteps }],
  });
}
