import type { ModelStepInput } from '../../contracts/steps.ts';
import type { Call } from '../../lib/model/call.ts';
import { PromptTooLong } from '../../lib/model/errors.ts';
import type { FittedPrompt } from '../../lib/prompts/layout.ts';
import { UnusableReply } from '../../lib/prompts/replies.ts';
import { BlockingError, TransientError } from '../../lib/system/errors.ts';
import { getReply, promptRoom, usableText } from './ask.ts';
import type { Step } from './step.ts';
import { reportWarnings } from './warnings.ts';

const LONGEST_WAIT_MS = 60_000;

interface Request<T> extends Pick<Call, 'step' | 'wantsJson' | 'model'> {
  prompt(tokens: number): Promise<FittedPrompt>;
  read(reply: string): T;
}

/** One model call for work that the task can do without. */
export async function askOnce<T>(
  step: Step,
  input: ModelStepInput,
  { prompt, read, ...call }: Request<T>,
): Promise<T> {
  const room = promptRoom(call.model, input);
  try {
    const fitted = await reportWarnings(step, await prompt(room), room);
    return read(usableText(await getReply(step, input, { ...call, prompt: fitted })));
  } catch (error) {
    throw asFinal(error);
  }
}

/** Other steps ask again or wait long. This one gives up, and the workflow notes the reason. */
function asFinal(error: unknown): unknown {
  if (error instanceof UnusableReply)
    return new BlockingError('model-unusable', `The model's reply was not used: ${error.message}.`, '');
  if (error instanceof PromptTooLong)
    return new BlockingError(
      'model-window',
      `The prompt was too long for the model server: ${error.message}`,
      '',
    );
  if (error instanceof TransientError && (error.retryAfterMs ?? 0) > LONGEST_WAIT_MS)
    return new BlockingError(error.blocked.code, error.message, '');
  return error;
}
