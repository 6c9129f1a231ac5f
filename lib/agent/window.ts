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

const MOST_WHOLE_TURNS = 24;
const WHOLE_AFTER_TRIMMING = 6;
const FILL_AFTER_TRIMMING = 0.6;

/**
 * Chooses what of a conversation is sent. Servers charge far less for a cached prefix, so old turns
 * are trimmed rarely and in bulk: between two trims each prompt extends the last one.
 */
export function windowOf(turns: TurnSize[], room: number): Window {
  let [dropped, trimmedUpTo, size] = [0, 0, 0];

  for (const [newest, { tokens }] of turns.entries()) {
    size += tokens;
    if (size <= room && newest - trimmedUpTo < MOST_WHOLE_TURNS) continue;

    const isFull = (): boolean => size > room * FILL_AFTER_TRIMMING;
    while (trimmedUpTo < newest && (isFull() || newest - trimmedUpTo >= WHOLE_AFTER_TRIMMING)) {
      const turn = turns[trimmedUpTo++] as TurnSize;
      size -= turn.tokens - turn.trimmedTokens;
    }
    while (dropped < trimmedUpTo && isFull()) size -= (turns[dropped++] as TurnSize).trimmedTokens;
  }
  return { dropped, trimmedUpTo };
}
