// Some servers, Ollama among them, drop what does not fit in their window and say nothing. Only their counts show it.
import { count } from '../../contracts/wording.ts';
import { findVendor } from '../config/known-models.ts';
import type { Model } from '../config/models.ts';
import { prefixesOf } from './conversation.ts';
import { PromptTooLong } from './errors.ts';
import { type Prompt, promptText, type Reply, turnText } from './messages.ts';
import { promptTokens } from './tokens.ts';

/** A count below this means that the server does not count tokens, not that it truncated. */
const SMALLEST_REAL_WINDOW = 1_000;

/** Fewer than any tokenizer could make of the text. */
function fewestTokens(text: string): number {
  const pieces = text.match(/[^\s\p{L}\p{N}]?\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+/gu)?.length ?? 0;
  return Math.min(pieces, text.length / 4) * 0.85;
}

/** Whether the server counted far fewer tokens than the prompt can have. */
export function wasTruncated(prompt: string, reportedTokens: number): boolean {
  return reportedTokens >= SMALLEST_REAL_WINDOW && reportedTokens < fewestTokens(prompt);
}

/** The server's count of the last prompt, if this one extends it and was counted as if it did not. */
function outgrownCount(prompt: Prompt, { native, usage }: Reply): number | undefined {
  const { turns = [] } = prompt;
  const index = turns.findLastIndex((turn) => turn.native);
  const last = turns[index]?.native;
  if (!usage || !last?.inputTokens || last.inputTokens < SMALLEST_REAL_WINDOW || native.isRestart) return;
  if (last.source !== native.source || last.prefix !== prefixesOf(prompt)[index]) return;

  const added = turns.slice(index);
  // Templates leave out the reasoning that came before the user's last message. Our count of it is rough.
  const hasUserMessage = added.some(
    ({ remark, calls }) => remark || calls.some(({ result }) => Array.isArray(result)),
  );
  const mayShrinkBy = hasUserMessage
    ? turns.reduce(
        (sum, turn) => sum + (turn.native?.reasoningTokens ? 2 * turn.native.reasoningTokens + 100 : 0),
        0,
      )
    : 0;
  const fewest = last.inputTokens + fewestTokens(added.map(turnText).join('\n')) - mayShrinkBy;
  return usage.input < fewest ? last.inputTokens : undefined;
}

export function requireWholePrompt(model: Model, prompt: Prompt, reply: Reply): void {
  const read = reply.usage?.input ?? 0;
  const isFarShort = wasTruncated(promptText(prompt), read);
  // Vendors refuse a long prompt instead, and their counts vary with the provider that they route to.
  const window = isFarShort ? read : !findVendor(model.baseUrl) && outgrownCount(prompt, reply);
  if (!window) return;
  const message = `it read only ${count(read, 'token')} of about ${promptTokens(prompt)}, and dropped the rest in silence`;
  throw new PromptTooLong(message, window);
}
