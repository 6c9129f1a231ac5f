import type { Budget } from '../../contracts/task.ts';
import { count } from '../../contracts/wording.ts';
import type { Model } from '../config/models.ts';
import type { Charge } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import { sha256 } from '../system/hash.ts';
import { WorkClock } from '../system/work-clock.ts';
import { chargeFor, minutesSpent, requireBudget } from './budget.ts';
import { attempt, complete } from './client.ts';
import { loadImages } from './conversation.ts';
import type { Prompt, Reply } from './messages.ts';
import type { ModelRequest } from './request.ts';
import { waitForSlot } from './slots.ts';
import { CHARACTERS_PER_TOKEN, promptTokens } from './tokens.ts';

export interface Call extends Omit<ModelRequest, 'images'> {
  /** The run and activity. A reply that is stored under this key is never asked for again. */
  key: string;
  budget: Budget;
  /** How many calls of all workers may be under way for this one to start. */
  slots: number | null;
  clock?: WorkClock;
  /** What is stored in place of a prompt that mostly repeats the last one. */
  abridged?: Prompt;
}

export interface Exchange {
  prompt: Prompt;
  reply: Reply;
}

const LONGEST_TIMER_MINUTES = 24 * 60;

/** Asks the model within the budget, and stores the reply before anything is done with it. */
export async function callModel(store: Store, call: Call): Promise<Exchange> {
  const { taskId, key, step, model } = call;
  const blobs = (await store.ledger.findReply(taskId, key)) ?? (await requestWithSlot(store, call));
  const prompt = call.abridged ? call.prompt : await store.blobs.getJson<Prompt>(blobs.promptBlob);
  const reply = await store.blobs.getJson<Reply>(blobs.replyBlob);

  const charge = chargeOf(model, prompt, reply);
  const cachedTokens = reply.usage?.cachedInput ?? 0;
  const cached = cachedTokens > 0 ? `, ${Math.round((100 * cachedTokens) / charge.inputTokens)}% cached` : '';
  await store.timeline.append(taskId, {
    key: `${key}:model-call`,
    type: 'model-call',
    text: `${model.model} answered (${count(charge.inputTokens, 'token')} in${cached}, ${charge.outputTokens} out)`,
    data: {
      step,
      model: model.model,
      prompt: blobs.promptBlob,
      reply: blobs.replyBlob,
      ...charge,
      cachedTokens,
    },
  });
  const isUncounted = call.budget.cost && charge.cost === null;
  await warnOnce(store, taskId, [
    ...(reply.warnings ?? []),
    ...(isUncounted
      ? [`${model.model} has no price, so its calls do not count towards the limit on cost.`]
      : []),
  ]);
  return { prompt, reply };
}

/** Once for each revision in the making, since a gate shows only the warnings that came after the one before it. */
async function warnOnce(store: Store, taskId: string, warnings: string[]): Promise<void> {
  for (const text of warnings) {
    const { length } = await store.revisions.list(taskId, {});
    const key = `model-warning:${length}:${sha256(text).slice(0, 12)}`;
    await store.timeline.append(taskId, { key, type: 'note', text, data: { isWarning: true } });
  }
}

async function requestWithSlot(
  store: Store,
  { clock = new WorkClock(), ...call }: Call,
): ReturnType<typeof requestUntilAccepted> {
  const { key, taskId, slots, relayed, signal } = call;
  // An external agent cannot be put aside in the middle of its run.
  const request = { key, taskId, canLeave: !relayed, signal };
  const release = slots === null ? undefined : await waitForSlot(store, { ...request, slots }, clock);
  try {
    return await requestUntilAccepted(store, call, clock);
  } finally {
    await release?.();
  }
}

async function requestUntilAccepted(
  store: Store,
  call: Call,
  clock: WorkClock,
): Promise<{ promptBlob: string; replyBlob: string }> {
  const { taskId, key, step, model, prompt } = call;
  const request = { ...call, images: await loadImages(prompt, (blob) => store.blobs.get(blob)) };
  const transcript = store.blobs.asTranscript(taskId);
  const promptBlob = await transcript.putJson(call.abridged ?? prompt);
  const estimate = chargeFor(model, { input: promptTokens(prompt), cachedInput: 0, output: 0 });

  let replyBlob = '';
  await complete(request, async (quirks) => {
    call.signal?.throwIfAborted();
    let minutesLeft = 0;
    const id = await store.ledger.openCall(
      taskId,
      { key, step, model: model.model, promptBlob },
      estimate,
      (usage, total, budget = call.budget) => {
        if (total) return requireBudget(total, usage, estimate, 'total-budget');
        const minutes = Number((usage.minutes + clock.milliseconds / 60_000).toFixed(4));
        requireBudget(budget, { ...usage, minutes }, estimate);
        minutesLeft = budget.minutes - minutes;
      },
    );

    const outOfTime = AbortSignal.timeout(Math.ceil(Math.min(minutesLeft, LONGEST_TIMER_MINUTES) * 60_000));
    const signal = AbortSignal.any([outOfTime, ...(call.signal ? [call.signal] : [])]);
    const outcome = await attempt({ ...request, signal }, quirks);
    const { reply, failure } = outcome;
    if (!failure) replyBlob = await transcript.putJson(reply);
    const isUnanswered = signal.aborted && !reply.hasBegun;
    const charge = isUnanswered ? estimate : chargeOf(model, prompt, reply);
    await store.ledger.closeCall(taskId, id, charge, replyBlob || null);

    if (failure && outOfTime.aborted) throw minutesSpent(call.budget);
    return outcome;
  });
  return { promptBlob, replyBlob };
}

function chargeOf(model: Model, prompt: Prompt, reply: Reply): Charge {
  const { usage, hasBegun, writtenCharacters, finishReason } = reply;
  const output = Math.ceil(writtenCharacters / CHARACTERS_PER_TOKEN);
  // Anthropic counts the prompt at the start of a stream, and the output only at its end.
  if (usage)
    return chargeFor(model, finishReason ? usage : { ...usage, output: Math.max(usage.output, output) });
  return chargeFor(model, { input: hasBegun ? promptTokens(prompt) : 0, cachedInput: 0, output });
}
