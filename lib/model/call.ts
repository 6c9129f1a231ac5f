import type { Budget } from '../../contracts/task.ts';
import { count } from '../../contracts/wording.ts';
import type { Model } from '../config/models.ts';
import type { Charge } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import { WorkClock } from '../system/work-clock.ts';
import { chargeFor, minutesSpent, requireBudget } from './budget.ts';
import { complete, type ModelRequest } from './client.ts';
import { type Parameter, ParameterRefused } from './errors.ts';
import { type Prompt, promptText, type Reply } from './messages.ts';
import { CHARACTERS_PER_TOKEN, estimateTokens } from './tokens.ts';

export interface Call extends Omit<ModelRequest, 'refused'> {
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

/** Only other model calls queue behind one that waits, and they would wait too. This bounds the wait within one try. */
const SLOT_PATIENCE_MS = 60_000;
const LONGEST_TIMER_MINUTES = 24 * 60;

/** What each server and model has refused, so that a worker adapts only once. */
const refusedParameters = new Map<string, Set<Parameter>>();

/** Asks the model within the budget, and stores the reply before anything is done with it. */
export async function callModel(store: Store, call: Call): Promise<Exchange> {
  const { taskId, key, step, model } = call;
  const blobs = (await store.ledger.findReply(taskId, key)) ?? (await requestInTurn(store, call));
  const prompt = call.abridged ? call.prompt : await store.blobs.getJson<Prompt>(blobs.promptBlob);
  const reply = await store.blobs.getJson<Reply>(blobs.replyBlob);

  const charge = chargeOf(model, prompt, reply);
  await store.timeline.append(taskId, {
    key: `${key}:model-call`,
    type: 'model-call',
    text: `${model.model} answered (${count(charge.inputTokens, 'token')} in, ${charge.outputTokens} out)`,
    data: { step, model: model.model, prompt: blobs.promptBlob, reply: blobs.replyBlob, ...charge },
  });
  return { prompt, reply };
}

async function requestInTurn(
  store: Store,
  { clock = new WorkClock(), ...call }: Call,
): ReturnType<typeof requestUntilAccepted> {
  const { slots, relayed, signal } = call;
  // An external agent cannot be put aside in the middle of its run.
  const patienceMs = relayed ? Number.POSITIVE_INFINITY : SLOT_PATIENCE_MS;
  const wait = { subject: 'a turn under limits.modelCalls', patienceMs, signal };
  const release = slots === null ? undefined : await clock.waitFor(() => store.modelSlots.take(slots), wait);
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
  const server = `${model.baseUrl} ${model.model}`;
  const refused = refusedParameters.get(server) ?? new Set();
  refusedParameters.set(server, refused);

  const transcript = store.blobs.asTranscript(taskId);
  const promptBlob = await transcript.putJson(call.abridged ?? prompt);
  const estimate = chargeFor(model, estimateTokens(promptText(prompt)), 0);

  // Each turn drops a parameter that was sent, so the turns are few.
  for (;;) {
    call.signal?.throwIfAborted();
    let minutesLeft = 0;
    const id = await store.ledger.openCall(
      taskId,
      { key, step, model: model.model, promptBlob },
      estimate,
      (usage, total) => {
        if (total) return requireBudget(total, usage, estimate, 'total-budget');
        const minutes = Number((usage.minutes + clock.milliseconds / 60_000).toFixed(4));
        requireBudget(call.budget, { ...usage, minutes }, estimate);
        minutesLeft = call.budget.minutes - minutes;
      },
    );

    const outOfTime = AbortSignal.timeout(Math.ceil(Math.min(minutesLeft, LONGEST_TIMER_MINUTES) * 60_000));
    const signal = AbortSignal.any([outOfTime, ...(call.signal ? [call.signal] : [])]);
    const { reply, failure } = await complete({ ...call, refused, signal });
    const replyBlob = failure ? null : await transcript.putJson(reply);
    const isUnanswered = signal.aborted && !reply.hasBegun;
    await store.ledger.closeCall(
      taskId,
      id,
      isUnanswered ? estimate : chargeOf(model, prompt, reply),
      replyBlob,
    );

    if (replyBlob) return { promptBlob, replyBlob };
    if (outOfTime.aborted) throw minutesSpent(call.budget);
    if (!(failure instanceof ParameterRefused)) throw failure;
    refused.add(failure.parameter);
  }
}

function chargeOf(model: Model, prompt: Prompt, { usage, hasBegun, writtenCharacters }: Reply): Charge {
  if (usage) return chargeFor(model, usage.input, usage.output, usage.cachedInput);
  const input = hasBegun ? estimateTokens(promptText(prompt)) : 0;
  return chargeFor(model, input, Math.ceil(writtenCharacters / CHARACTERS_PER_TOKEN));
}
