/** Code runs to about four characters a token. Counting a little high leaves room for error. */
export const CHARACTERS_PER_TOKEN = 3.5;

/** Counts bytes, since other scripts than Latin take more tokens a character. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / CHARACTERS_PER_TOKEN);
}

const SMALLEST_REAL_WINDOW = 1_000;

/** Whether the server counted far fewer tokens than any tokenizer could make of the prompt. */
export function wasTruncated(prompt: string, reportedTokens: number): boolean {
  const pieces = prompt.match(/[^\s\p{L}\p{N}]?\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+/gu)?.length ?? 0;
  const fewestPossible = Math.min(pieces, prompt.length / 4) * 0.85;
  // A count below any real window means that the server does not count tokens, not that it truncated.
  return reportedTokens >= SMALLEST_REAL_WINDOW && reportedTokens < fewestPossible;
}
