import type { CodeStepInput } from '../../contracts/steps.ts';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { describeCall } from '../../lib/agent/external-presets.ts';
import type { Model } from '../../lib/config/models.ts';
import { redact } from '../../lib/config/secrets.ts';
import { callModel } from '../../lib/model/call.ts';
import { createRelay, type Relay } from '../../lib/model/relay/relay.ts';
import { BlockingError, TransientError } from '../../lib/system/errors.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { modelSlotsFor } from '../common/ask.ts';
import { addEvent, type Step } from '../common/step.ts';
import { reportRetry } from '../common/warnings.ts';

/** These differ in each run of an agent, and do not change what it asks. */
const SESSION_FIELDS = ['metadata', 'client_metadata', 'prompt_cache_key'];

/** An image in base64 would count as a great many tokens, and fill the stored prompt. */
function withoutImages(json: string): string {
  return json.replace(/(;base64,|"data": ?")[\w+/=]{200,}/g, '$1…');
}

/** The relay of one run of an external agent. Each call that the model makes goes on the timeline. */
export function relayFor(
  step: Step,
  input: CodeStepInput,
  model: Model,
  onBlocked: (blocker: BlockingError) => void,
): Relay {
  const { store, settings, signal } = step;
  const answered = new Map<string, number>();
  return createRelay({
    model: model.model,
    tries: step.task.setup.tries,
    onBlocked,
    clean: (text) => redact(text, settings),
    async call(relayed) {
      const { body } = relayed;
      // After a crash, an agent that asks as it did before gets the replies that were paid for.
      const asked = Object.entries(body).filter(([name]) => !SESSION_FIELDS.includes(name));
      const request = JSON.stringify(Object.fromEntries(asked));
      const hash = sha256(request).slice(0, 16);
      const repeat = answered.get(hash) ?? 0;
      const key = `${step.key}:${hash}:${repeat}`;

      const { reply } = await callModel(store, {
        key,
        taskId: input.taskId,
        budget: input.budget,
        step: input.report ? 'repair' : 'code',
        wantsJson: false,
        prompt: { system: '', user: withoutImages(request) },
        slots: modelSlotsFor(step),
        clock: step.clock,
        abridged: {
          system: "(The external agent's request, which ends:)",
          user: withoutImages(JSON.stringify([body.messages ?? body.input].flat().slice(-2), null, 2)),
        },
        relayed,
        model,
        signal,
      }).catch(async (error) => {
        if (error instanceof TransientError && !signal.aborted) await reportRetry({ ...step, key }, error);
        if (
          error instanceof BlockingError &&
          error.blocked.code === 'model-not-found' &&
          relayed.api !== model.api
        )
          error.blocked.advice = `This agent needs a model with api: ${relayed.api}, and ${model.model} has api: ${model.api}. Resume with another model.`;
        throw error;
      });
      answered.set(hash, repeat + 1);
      for (const [index, call] of reply.calls.entries()) {
        const line = shorten(oneLine(redact(describeCall(call), settings)), 200);
        await addEvent({ ...step, key: `${key}:${index}` }, 'tool-call', line, { tool: call.name });
      }
      return reply;
    },
  });
}
