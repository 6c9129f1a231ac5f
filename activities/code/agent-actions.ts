import type { Change } from '../../contracts/content.ts';
import type { AgentSession } from '../../contracts/state.ts';
import type { AgentProgress, AgentStepInput } from '../../contracts/steps.ts';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { readCalls } from '../../lib/agent/calls.ts';
import { isRepeating, LOOP_WARNING, whyStuck } from '../../lib/agent/loops.ts';
import { useTool } from '../../lib/agent/tools/index.ts';
import type { Observation, ShownImage } from '../../lib/agent/tools/tool.ts';
import { append, roomForResults, type Transcript } from '../../lib/agent/transcript.ts';
import { withoutNumbers } from '../../lib/checks/result.ts';
import { redact } from '../../lib/config/secrets.ts';
import { removeAgentWorkspaces } from '../../lib/environment/agent/shell.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { type Image, type Reply, type Turn, textOf } from '../../lib/model/messages.ts';
import { readAnswers } from '../../lib/prompts/answers.ts';
import { UnusableReply, withoutThinking } from '../../lib/prompts/replies.ts';
import { openComments } from '../../lib/prompts/sections.ts';
import { clip } from '../../lib/system/clip.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { loadChange } from '../../lib/tasks/changes.ts';
import { codingModel, promptRoom } from '../common/ask.ts';
import { loadBrief } from '../common/brief.ts';
import { addEvent, mirrorOf, openBase, type Step } from '../common/step.ts';
import { warnOfIgnored } from '../common/warnings.ts';
import { loadTranscript } from './agent.ts';
import { AgentSandbox } from './agent-sandbox.ts';
import { finishChange, storeAndShow } from './coding-job.ts';

const LONGEST_THOUGHT = 4_000;
const WARNING_STEPS = 5;

interface ActionResult {
  turn: Turn;
  signature: string | null;
  tree: string;
  ignored?: string[];
  sandboxId?: string;
  submission?: { summary: string; testCommand: string | undefined };
}

/** Carries out the calls of the stored reply. It starts from the stored files, so a second try does the same. */
export async function takeAction(step: Step, input: AgentStepInput): Promise<AgentProgress> {
  const { store } = step;
  const mirror = mirrorOf(step);
  await mirror.ensureCommit(input.baseCommit);
  const baseTree = await mirror.text(['rev-parse', `${input.baseCommit}^{tree}`]);
  const before = input.session.change
    ? (await loadChange(store, mirror, input.session.change)).tree
    : baseTree;
  const earlier = await loadTranscript(step, input.session);
  const reply = await store.blobs.getJson<Reply>(input.session.reply ?? '');

  const {
    turn,
    signature,
    tree,
    ignored = [],
    sandboxId = earlier.sandboxId,
    submission,
  } = await act(step, input, earlier, reply, before).catch((error) =>
    error instanceof UnusableReply ? rejectReply(step, reply, error, before) : Promise.reject(error),
  );
  const steps = input.session.steps + 1;
  const signatures = [...earlier.entries.map((entry) => entry.signature), signature].slice(-steps);
  const remarks = [
    turn.remark,
    isRepeating(signatures) && LOOP_WARNING,
    !submission &&
      input.mostSteps - steps === WARNING_STEPS &&
      `You have ${WARNING_STEPS} steps left. Finish, and submit.`,
  ];
  const transcript = await append(
    store.blobs.asTranscript(input.taskId),
    { ...earlier, sandboxId, ignored: [...new Set([...(earlier.ignored ?? []), ...ignored])] },
    { ...turn, remark: remarks.filter(Boolean).join('\n') || undefined },
    signature,
  );

  const change =
    tree === before
      ? input.session.change
      : tree === baseTree
        ? null
        : await storeAndShow(step, input, mirror, tree);
  const session = {
    ...input.session,
    transcript: await store.blobs.asTranscript(input.taskId).putJson(transcript),
    change,
    reply: null,
    steps,
  };
  const stop =
    whyStuck(signatures) ??
    (steps >= input.mostSteps ? `it used all of its ${input.mostSteps} steps` : undefined);
  if ((submission || stop) && transcript.ignored?.length) {
    const { entries } = await Snapshot.of(mirror, tree);
    await warnOfIgnored(
      step,
      transcript.ignored.filter((path) => !entries.has(path)),
    );
  }
  return submission || stop
    ? conclude(step, input, session, submission ?? `The agent was stopped before it had finished: ${stop}.`)
    : { session };
}

async function act(
  step: Step,
  input: AgentStepInput,
  transcript: Transcript,
  reply: Reply,
  start: string,
): Promise<ActionResult> {
  const { store, settings } = step;
  const mirror = mirrorOf(step);
  const calls = readCalls(reply);
  const limit = promptRoom(codingModel(step, input), input);
  const room = (await roomForResults(store.blobs, transcript, limit)) / calls.length;
  const turn: Turn = {
    text: clip(withoutThinking(reply.text).trim(), LONGEST_THOUGHT),
    calls: [],
    native: reply.native,
  };
  const acted: ActionResult = { turn, signature: null, tree: start };
  let hasWorked = false;

  const sandbox = new AgentSandbox(step, input, transcript);
  let hasFailed = false;
  for (const [index, { tool, input: given, ...call }] of calls.entries()) {
    const isPremature: boolean = hasFailed && tool.name === 'submit';
    const seen: Observation = isPremature
      ? { text: 'Refused: an earlier call of this reply failed.', isRefused: true }
      : await useTool(tool, given, {
          mirror,
          files: await Snapshot.of(mirror, acted.tree),
          baseCommit: input.baseCommit,
          home: settings.home,
          blobs: store.blobs.asTranscript(input.taskId),
          room,
          sandbox,
        });
    const result = clip(redact(seen.text, settings), room, 0.5);
    const image = seen.image && (await storeImage(step, seen.image));
    turn.calls.push({ ...call, result: image ? [{ type: 'text', text: result }, image] : result });
    acted.tree = seen.tree ?? acted.tree;
    acted.ignored = [...(acted.ignored ?? []), ...(seen.ignored ?? [])];
    acted.submission ??= seen.submission as ActionResult['submission'];
    hasFailed ||= !!seen.isRefused;
    hasWorked ||= !seen.isRefused;

    const line = `${seen.isRefused ? 'Refused: ' : ''}${shorten(oneLine(tool.describe(given)), 200)}`;
    await addEvent({ ...step, key: `${step.key}:${index}` }, 'tool-call', line, {
      tool: tool.name,
      output: await store.blobs.asTranscript(input.taskId).put(result),
    });
  }

  const actions = turn.calls.map(({ name, arguments: given, result }) => [
    name,
    given,
    withoutNumbers(textOf(result)),
  ]);
  return {
    ...acted,
    sandboxId: sandbox.id,
    signature: hasWorked ? sha256(JSON.stringify([start, actions])).slice(0, 16) : null,
  };
}

async function storeImage({ store, task }: Step, { bytes, ...image }: ShownImage): Promise<Image> {
  return { type: 'image', ...image, blob: await store.blobs.asTranscript(task.id).put(bytes) };
}

/** A broken call is not sent back, since servers refuse it and models copy it. Prose is, with its reasoning. */
async function rejectReply(
  step: Step,
  { calls, text, native, finishReason }: Reply,
  { message, correction }: UnusableReply,
  tree: string,
): Promise<ActionResult> {
  await addEvent(step, 'note', `The reply was not used: ${message}`);
  const isProse = calls.length === 0 && finishReason !== 'unparsed';
  const said = isProse ? clip(withoutThinking(text).trim(), LONGEST_THOUGHT / 4) : '';
  return {
    turn: {
      text: said,
      calls: [],
      native: said && finishReason !== 'length' ? native : { ...native, parts: [] },
      remark: `Your last reply could not be used: ${correction}`,
    },
    signature: null,
    tree,
  };
}

/** An agent that is stopped still hands in what it has, with the reason. With nothing to hand in, the task blocks. */
async function conclude(
  step: Step,
  input: AgentStepInput,
  session: AgentSession,
  ending: NonNullable<ActionResult['submission']> | string,
): Promise<AgentProgress> {
  const { summary, testCommand } =
    typeof ending === 'string' ? { summary: ending, testCommand: undefined } : ending;
  await removeAgentWorkspaces(step.settings.home, step.task.id);
  if (typeof ending === 'string') await addEvent(step, 'note', ending);

  if (!session.change && input.report && input.amends) return { session, result: input.amends };
  if (!session.change) {
    const reason =
      typeof ending === 'string'
        ? `${ending} It had changed nothing.`
        : `The agent changed nothing. It said: ${shorten(oneLine(summary), 600)}`;
    const advice =
      'Resume to start it over, perhaps with another model; or revise with a hint; or hand in a patch.';
    return {
      session: { ...session, transcript: null, steps: 0 },
      blocked: { code: 'agent-stuck', reason: redact(reason, step.settings), advice },
    };
  }

  const { mirror, base } = await openBase(step, input);
  const { tree } = await step.store.blobs.getJson<Change>(session.change);
  const said = readAnswers(summary, openComments(await loadBrief(step, input, base)));
  const reproducer = testCommand ? { command: testCommand, patch: null } : undefined;
  return { session, result: await finishChange(step, input, mirror, tree, { ...said, reproducer }) };
}
