import type { AgentSession } from '../../contracts/state.ts';
import type { AgentProgress, AgentStepInput } from '../../contracts/steps.ts';
import { type Conversation, tell } from '../../lib/agent/loop.ts';
import { saveOutput } from '../../lib/agent/tools/long-results.ts';
import { roomForResults } from '../../lib/agent/transcript.ts';
import { loadAttachments } from '../../lib/attachments/read.ts';
import { findModel, requireModel } from '../../lib/config/models.ts';
import { readRepoConfig } from '../../lib/environment/environment.ts';
import { whyCommandsCannotRun } from '../../lib/environment/sandbox/probe.ts';
import { feedbackRemark, objectionsRemark, repairRemark } from '../../lib/prompts/agent.ts';
import { withdrawalRemark } from '../../lib/prompts/guidance.ts';
import { clip } from '../../lib/system/clip.ts';
import { InputError } from '../../lib/system/errors.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { listAttachments } from '../../lib/tasks/attachments.ts';
import { isUnchanged, storeChange } from '../../lib/tasks/changes.ts';
import { describeFailures, loadObjections } from '../code/coding-job.ts';
import { promptRoom } from '../common/ask.ts';
import { loadFeedback } from '../common/brief.ts';
import { approvedPaths, lessonsFor } from '../common/guidance.ts';
import { addEvent, mirrorOf, openBase, type Step } from '../common/step.ts';
import type { Assignment, TaskTranscript } from './assignment.ts';
import { guidanceDue, toldSoFar } from './guidance.ts';
import { reopen, tellNews } from './news.ts';
import { renewToolset } from './servers.ts';
import { assignmentOf, loadTranscript, TaskAgent } from './task-agent.ts';

/** With less, the tools and the task leave no room for what the tools find. */
const SMALLEST_ROOM = 4_000;

/** Starts a conversation or takes an earlier one up, and tells it what is new: feedback, answers and failing checks. */
export async function briefAgent(step: Step, input: AgentStepInput): Promise<AgentProgress> {
  const assignment = assignmentOf(step, input);
  // Search alone can suggest files.
  if (input.role === 'files' && !findModel(step.settings, input.model, 'files'))
    return { session: input.session, fallback: 'there is no model.' };

  const model = requireModel(step.settings, input.model, assignment.modelStep);
  const tokens = promptRoom(model, input);
  const noSandbox = assignment.isReadOnly ? undefined : await whyNoSandbox(step, input);
  const fallback =
    (!model.tools && `${model.model} is set up as a model that cannot call tools.`) ||
    (tokens < SMALLEST_ROOM && `the window of ${model.model} is too small to work with tools.`) ||
    (assignment.needsSandbox && noSandbox);
  if (fallback) return { session: input.session, fallback };

  const { session, transcript, handOver } = input.session.transcript
    ? { session: input.session, transcript: await loadTranscript(step, input.session), handOver: '' }
    : await begin(step, input, assignment, noSandbox);
  // A recipe outlives the task, so its author is shown nothing of the issue.
  const attachments = input.role === 'setup' ? [] : await listAttachments(step.store, step.task, input.live);
  const feedback = await loadFeedback(step, attachments);
  const { premise } = assignment;
  const { toolset, blob } = await renewToolset(step, input, transcript, tokens - SMALLEST_ROOM);
  const lessons = await lessonsFor(step);
  const briefed = {
    premise,
    base: input.baseCommit,
    heard: feedback.at(-1)?.id ?? 0,
    tokens,
    canRun: !noSandbox && !assignment.isReadOnly,
    toolset: blob,
    lessons: sha256(JSON.stringify(lessons)),
  };
  const agent = new TaskAgent(step, input, { ...transcript, briefed, attachments }, toolset);

  const before = await agent.load(session);
  const news = feedback.filter(({ id }) => transcript.briefed && id > transcript.briefed.heard);
  const isStale =
    transcript.briefed?.tokens !== tokens ||
    transcript.briefed.canRun !== briefed.canRun ||
    transcript.briefed.toolset !== blob ||
    transcript.briefed.lessons !== briefed.lessons;
  const hasOtherLessons = !!transcript.briefed && transcript.briefed.lessons !== briefed.lessons;
  const withdrawal = hasOtherLessons
    ? withdrawalRemark(lessons, await toldSoFar(agent, before.transcript))
    : '';
  const opened = isStale ? await reopen(agent, before) : before;
  const paths = handOver && !isStale ? await approvedPaths(step, input) : [];
  const guidance = await guidanceDue(step, input, agent, opened.transcript, paths);
  const fresh = isStale ? [] : attachments.filter(({ event }) => news.some(({ id }) => id === event));
  const shown = await loadAttachments(step.store.blobs, step.settings, fresh);
  let after = await tellNews(agent, opened, [feedbackRemark(news), withdrawal, guidance, handOver], shown);
  if (!input.report || input.report === session.report)
    return { session: await agent.save(session, before, after) };

  after = await tell(agent, after, await describeReport(step, input, agent, after));
  return {
    session: {
      ...(await agent.save(session, before, after)),
      change: input.amends,
      report: input.report,
      steps: 0,
    },
  };
}

async function describeReport(
  step: Step,
  input: AgentStepInput,
  agent: TaskAgent,
  { transcript }: Conversation,
): Promise<string> {
  await addEvent(
    step,
    'step',
    input.isReview ? 'Working on what the review found' : 'Repairing what the checks found',
  );
  const room = await roomForResults(agent, transcript);
  if (input.isReview) return objectionsRemark(clip(await loadObjections(step, input), room));
  const saveLog = (log: string): Promise<string> => saveOutput(agent.blobs, agent.redact(log));
  return repairRemark(clip(await describeFailures(step, input.report ?? '', saveLog), room));
}

async function whyNoSandbox(step: Step, input: AgentStepInput): Promise<string | undefined> {
  const { settings, task } = step;
  try {
    await readRepoConfig(settings, task.setup.repo, (await openBase(step, input)).base);
  } catch (error) {
    if (error instanceof InputError) return `commands cannot be set up. ${error.message}`;
    throw error;
  }
  const problem = await whyCommandsCannotRun(settings, task.setup.repo);
  return problem && `commands may not run. ${problem}`;
}

/** New work goes on in the role's earlier conversation, if that was about the same thing. */
async function begin(
  step: Step,
  input: AgentStepInput,
  assignment: Assignment,
  noSandbox: string | undefined,
): Promise<{ session: AgentSession; transcript: TaskTranscript; handOver: string }> {
  const { earlier, amends, baseCommit } = input;
  await addEvent(step, 'step', assignment.doing);
  if (noSandbox)
    await addEvent(step, 'note', `The agent works with no shell, since ${noSandbox}`, { isWarning: true });

  const mirror = mirrorOf(step);
  const { tree, paths } = await assignment.start();
  const isAtBase = !tree || tree === baseCommit || (await isUnchanged(mirror, baseCommit, tree));
  const change = isAtBase ? null : await storeChange(step.store, mirror, baseCommit, tree);

  const transcript = earlier && (await loadTranscript(step, earlier));
  if (!earlier || !transcript || transcript.briefed?.premise !== assignment.premise) {
    const session = { ...input.session, change };
    return { session, transcript: { opening: '', amends, paths, entries: [] }, handOver: '' };
  }
  const setUpFor = transcript.sandboxId ? transcript.paths : [];
  return {
    session: { ...input.session, reply: earlier.reply, change: tree ? change : earlier.change },
    transcript: { ...transcript, paths: [...new Set([...setUpFor, ...paths])] },
    handOver: await assignment.handOver(earlier, transcript),
  };
}
