import type { Answer, ModelStepInput } from '../../contracts/steps.ts';
import { count, oneLine, shorten } from '../../contracts/wording.ts';
import { type Model, requireModel } from '../config/models.ts';
import { redact } from '../config/secrets.ts';
import { callModel, promptText } from '../model/call.ts';
import type { Prompt, Reply } from '../model/client.ts';
import { PromptTooLong } from '../model/errors.ts';
import { estimateTokens, wasTruncated } from '../model/tokens.ts';
import { UnusableReply, withoutThinking } from '../prompts/replies.ts';
import { WantsToSee } from '../prompts/show.ts';
import { Blocker } from '../system/faults.ts';
import { type Correction, loadCorrection } from './brief.ts';
import { type Step, tell } from './step.ts';

const SMALLEST_PROMPT_TOKENS = 1_000;
const MOST_REPLY_ROOM = 16_000;

export interface Question {
  name: 'files' | 'plan' | 'code' | 'repair';
  prompt(tokens: number): Promise<Prompt>;
  /** Gives the blob of the result, or throws `UnusableReply` or `WantsToSee`. */
  read(reply: string): Promise<string>;
}

/** Makes one model call. Asking again is the workflow's decision. */
export async function askModel(step: Step, input: ModelStepInput, question: Question): Promise<Answer> {
  const model = requireModel(step.settings, input.model);
  const replyRoom = Math.min(model.maxOutputTokens ?? MOST_REPLY_ROOM, model.contextTokens / 3);
  const limit = Math.min(model.contextTokens - replyRoom, input.promptLimit ?? Number.POSITIVE_INFINITY);
  const planned = await question.prompt(limit);
  const size = Math.min(limit, estimateTokens(promptText(planned)));

  try {
    const { prompt, reply } = await callModel(step.store, {
      key: step.key,
      signal: step.signal,
      taskId: input.taskId,
      budget: input.budget,
      step: question.name,
      wantsJson: question.name === 'files' || question.name === 'plan',
      model,
      prompt: planned,
    });
    if (reply.usage && wasTruncated(promptText(prompt), reply.usage.input)) {
      const words = `it read only ${count(reply.usage.input, 'token')} of about ${size}, and dropped the rest in silence`;
      throw new PromptTooLong(words, reply.usage.input);
    }
    return { result: await question.read(usableText(reply, model)) };
  } catch (error) {
    if (error instanceof PromptTooLong) return shrink(step, input, error, size);
    if (error instanceof UnusableReply || error instanceof WantsToSee) return correct(step, input, error);
    throw error;
  }
}

function usableText({ text, refusal, finishReason }: Reply, model: Model): string {
  if (refusal || finishReason === 'content_filter') {
    throw new Blocker(
      'model-refused',
      `${model.model} refused: ${shorten(oneLine(refusal), 500) || 'its content filter stopped the reply.'}`,
      'Reword the issue or the feedback, or resume with another model.',
    );
  }
  if (finishReason === 'length') {
    throw new UnusableReply(
      'it was cut off at the limit of its length',
      'it was cut off. Answer more briefly: think less, explain nothing, and keep every part as small as it can be.',
    );
  }

  const answer = withoutThinking(text);
  if (answer.trim() === '') throw new UnusableReply('it is empty');
  return answer;
}

async function shrink(
  step: Step,
  input: ModelStepInput,
  { message, window }: PromptTooLong,
  size: number,
): Promise<Answer> {
  const promptLimit = Math.floor(window ? Math.min(window * 0.7, size * 0.8) : size * 0.6);
  const reason = redact(`The prompt was too long for the model server: ${message}`, step.settings);
  if (promptLimit < SMALLEST_PROMPT_TOKENS) {
    throw new Blocker(
      'model-window',
      reason,
      "Raise the server's context window, or resume with another model.",
    );
  }
  await tell(step, 'note', `${reason}. Prompts are now kept under ${count(promptLimit, 'token')}.`);
  return { again: { cause: 'too-long', reason, correction: input.correction, promptLimit } };
}

async function correct(
  step: Step,
  input: ModelStepInput,
  fault: UnusableReply | WantsToSee,
): Promise<Answer> {
  const reason = shorten(oneLine(fault.message), 500);
  const { places = [] } = await loadCorrection(step, input);
  const isRequest = fault instanceof WantsToSee;
  await tell(step, 'note', `${isRequest ? 'The model needs more' : 'The reply was not used'}: ${reason}`);

  const correction = await step.store.blobs.putJson<Correction>(
    isRequest
      ? { text: fault.answer, places: [...fault.places, ...places] }
      : { text: `It could not be used: ${fault.correction}`, places },
  );
  return { again: { cause: isRequest ? 'wants-more' : 'unusable', reason, correction } };
}
