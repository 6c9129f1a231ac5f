export interface TurnSize {
  tokens: number;
  /** With its results cut to a line. */
  trimmedTokens: number;
}

export interface Window {
  /** The turns before this one are left out. */
  dropped: number;
  /** The turns before this one have their results cut. */
  trimmedUpTo: number;
}

const FILL_AFTER_TRIMMING = 0.6;

/**
 * Chooses what of a conversation is sent. Servers charge far less for a cached prefix, so old turns
 * are trimmed rarely and in bulk: between two trims each prompt extends the last one. With
 * `collapsing`, they are also trimmed when so many have gathered, and then so many are kept.
 */
export function windowOf(
  turns: TurnSize[],
  room: number,
  collapsing?: { after: number; keep: number },
): Window {
  const { after = Number.POSITIVE_INFINITY, keep = Number.POSITIVE_INFINITY } = collapsing ?? {};
  let [dropped, trimmedUpTo, size] = [0, 0, 0];

  for (const [newest, { tokens }] of turns.entries()) {
    size += tokens;
    if (size <= room && newest - trimmedUpTo < after) continue;

    const isFull = (): boolean => size > room * FILL_AFTER_TRIMMING;
    while (trimmedUpTo < newest && (isFull() || newest - trimmedUpTo >= keep)) {
      const turn = turns[trimmedUpTo++] as TurnSize;
      size -= turn.tokens - turn.trimmedTokens;
    }
    while (dropped < trimmedUpTo && isFull()) size -= (turns[dropped++] as TurnSize).trimmedTokens;
  }
  return { dropped, trimmedUpTo };
}
