import type { AgentSession } from '../../contracts/state.ts';
import type { AgentProgress, AgentStepInput } from '../../contracts/steps.ts';
import { TOOLS } from '../../lib/agent/tools/index.ts';
import { append, promptFrom, roomForResults, type Transcript } from '../../lib/agent/transcript.ts';
import { readRepoConfig } from '../../lib/environment/environment.ts';
import { whyCommandsCannotRun } from '../../lib/environment/sandbox/probe.ts';
import { PromptTooLong, ToolsRefused } from '../../lib/model/errors.ts';
import { type Prompt, turnText } from '../../lib/model/messages.ts';
import { estimateTokens } from '../../lib/model/tokens.ts';
import { agentPrompt, repairRemark } from '../../lib/prompts/agent.ts';
import { clip } from '../../lib/system/clip.ts';
import { InputError } from '../../lib/system/errors.ts';
import { isUnchanged, storeChange } from '../../lib/tasks/changes.ts';
import { codingModel, getReply, promptRoom, shrink } from '../common/ask.ts';
import { addEvent, openBase, type Step } from '../common/step.ts';
import { reportWarnings } from '../common/warnings.ts';
import { describeFailures, openCodingJob } from './coding-job.ts';

const TOOL_SPECS = TOOLS.map(({ name, description, parameters }) => ({ name, description, parameters }));
/** Kept for the conversation, however long the issue and the plan are. */
const FEWEST_TURN_TOKENS = 2_000;
/** With less, the tools and the task leave no room for what the tools find. */
const SMALLEST_ROOM = 4_000;

export function loadTranscript({ store }: Step, { transcript }: AgentSession): Promise<Transcript> {
  if (!transcript) throw new Error('The agent has not been briefed.');
  return store.blobs.getJson(transcript);
}

async function whyNoAgent(step: Step, input: AgentStepInput): Promise<string | undefined> {
  const { settings, task } = step;
  const model = codingModel(step, input);
  if (!model.tools) return `${model.model} is set up as a model that cannot call tools.`;
  if (promptRoom(model, input) < SMALLEST_ROOM)
    return `the window of ${model.model} is too small to work with tools.`;
  try {
    await readRepoConfig(settings, task.setup.repo, (await openBase(step, input)).base);
  } catch (error) {
    if (error instanceof InputError) return `commands cannot be set up. ${error.message}`;
    throw error;
  }
  const problem = await whyCommandsCannotRun(settings, task.setup.repo);
  return problem && `commands may not run. ${problem}`;
}

/** Starts the conversation, or fits its opening to today's model. Failing checks are handed in as a new turn. */
export async function briefAgent(step: Step, input: AgentStepInput): Promise<AgentProgress> {
  const blobs = step.store.blobs.asTranscript(input.taskId);
  let { session } = input;
  const fallback = await whyNoAgent(step, input);
  if (fallback) return { session, fallback };

  const earlier = session.transcript ? await loadTranscript(step, session) : undefined;
  const amends = earlier ? earlier.amends : input.amends;
  const { mirror, start, brief, paths } = await openCodingJob(step, { ...input, amends, report: undefined });
  const limit = promptRoom(codingModel(step, input), input);
  const fitted = await agentPrompt(
    brief,
    limit - estimateTokens(JSON.stringify(TOOL_SPECS)) - FEWEST_TURN_TOKENS,
  );
  const opening = await blobs.putJson<Prompt>({
    ...(await reportWarnings(step, fitted, limit)),
    tools: TOOL_SPECS,
  });
  let transcript: Transcript = { ...earlier, opening, amends, paths, entries: earlier?.entries ?? [] };

  if (!earlier) {
    await addEvent(step, 'step', 'Writing the code, with tools');
    const isAtBase =
      start.treeish === input.baseCommit || (await isUnchanged(mirror, input.baseCommit, start.treeish));
    session = {
      ...session,
      change: isAtBase ? null : await storeChange(step.store, mirror, input.baseCommit, start.treeish),
    };
  }
  if (input.report && input.report !== session.report) {
    await addEvent(step, 'step', 'Repairing what the checks found');
    const failures = clip(
      await describeFailures(step, input.report),
      await roomForResults(blobs, transcript, limit),
    );
    transcript = await append(
      blobs,
      transcript,
      { text: '', calls: [], remark: repairRemark(failures) },
      input.report,
    );
    session = { ...session, change: input.amends, report: input.report, steps: 0 };
  }
  return { session: { ...session, transcript: await blobs.putJson(transcript) } };
}

/** Asks the model for its next step, and stores the reply. */
export async function chooseAction(step: Step, input: AgentStepInput): Promise<AgentProgress> {
  const blobs = step.store.blobs.asTranscript(input.taskId);
  const { session } = input;
  const model = codingModel(step, input);
  const limit = promptRoom(model, input);
  const transcript = await loadTranscript(step, session);
  const prompt = await promptFrom(blobs, transcript, limit);
  const newest = prompt.turns?.at(-1);

  try {
    const reply = await getReply(step, input, {
      step: input.report ? 'repair' : 'code',
      wantsJson: false,
      model,
      prompt,
      abridged: newest && { system: '(The conversation so far, which ends:)', user: turnText(newest) },
    });

    // A model that cannot call tools often does not say so, and just writes.
    const hasCalled =
      reply.calls.length > 0 ||
      reply.finishReason === 'unparsed' ||
      !!prompt.turns?.some(({ calls }) => calls.length > 0) ||
      session.report !== null;
    const isWriting = transcript.entries.length > 0 || /^<{5,} ?SEARCH/m.test(reply.text);
    if (!hasCalled && isWriting) return { session, fallback: `${model.model} does not call tools.` };
    return { session: { ...session, reply: await blobs.putJson(reply) } };
  } catch (error) {
    if (error instanceof ToolsRefused)
      return { session, fallback: `${model.model} cannot call tools. ${error.message}` };
    if (error instanceof PromptTooLong)
      return { session, promptLimit: await shrink(step, error, prompt, limit) };
    throw error;
  }
}
