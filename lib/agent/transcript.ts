import { type Prompt, partsOf, type Turn, textOf } from '../model/messages.ts';
import { CHARACTERS_PER_TOKEN, estimateTokens, promptTokens, turnTokens } from '../model/tokens.ts';
import type { Blobs } from '../store/blobs.ts';
import { type TurnSize, windowOf } from './window.ts';

const SHORT_RESULT = 200;
/** Of the room for turns, the most that the results of one step take. */
const RESULTS_SHARE = 0.4;

export interface Entry extends TurnSize {
  blob: string;
  /** Equal for two steps that do the same to the same files. Null for a step that did nothing usable. */
  signature: string | null;
}

/** An agent's conversation. Each turn is a blob of its own, so that a step stores only what it adds. */
export interface Transcript {
  /** The blob of the prompt that it starts with. */
  opening: string;
  /** The change that the agent was first given to work on. */
  amends: string | null;
  /** The paths whose projects are set up for it. */
  paths: string[];
  /** Source files that its commands wrote and git ignores. */
  ignored?: string[];
  /** The sandbox that ran its last command. */
  sandboxId?: string;
  entries: Entry[];
}

/** Without its long results, its images and its reasoning. */
function trimmed(turn: Turn): Turn {
  const calls = turn.calls.map((call) => {
    const text = textOf(call.result);
    if (text.length <= SHORT_RESULT && typeof call.result === 'string') return call;
    const result = `${text.split('\n', 1)[0]?.slice(0, SHORT_RESULT)}\n(The rest of this old result is left out.)`;
    return { ...call, result };
  });
  return { ...turn, calls, native: turn.native && { ...turn.native, parts: [] } };
}

export async function append(
  blobs: Blobs,
  transcript: Transcript,
  turn: Turn,
  signature: Entry['signature'],
): Promise<Transcript> {
  const entry = {
    blob: await blobs.putJson(turn),
    signature,
    tokens: turnTokens(turn),
    trimmedTokens: turnTokens(trimmed(turn)),
  };
  return { ...transcript, entries: [...transcript.entries, entry] };
}

function roomForTurns(opening: Prompt, tokens: number): number {
  return tokens - promptTokens(opening) - estimateTokens(JSON.stringify(opening.tools));
}

/** The characters that the results of one step may take, in a prompt of so many tokens. */
export async function roomForResults(blobs: Blobs, { opening }: Transcript, tokens: number): Promise<number> {
  return roomForTurns(await blobs.getJson<Prompt>(opening), tokens) * CHARACTERS_PER_TOKEN * RESULTS_SHARE;
}

/** As much of the conversation as fits in a number of tokens. */
export async function promptFrom(
  blobs: Blobs,
  { opening, entries }: Transcript,
  tokens: number,
): Promise<Prompt> {
  const start = await blobs.getJson<Prompt>(opening);
  const { dropped, trimmedUpTo } = windowOf(entries, roomForTurns(start, tokens));
  const turns = await blobs.getEachJson<Turn>(entries.slice(dropped).map(({ blob }) => blob));

  const gap = `\n# Steps left out\nYour first ${dropped} steps no longer fit here. Their edits remain: \`git status\` and \`git diff\` show them.`;
  return {
    ...start,
    user: dropped > 0 ? [...partsOf(start.user), { type: 'text', text: gap }] : start.user,
    turns: turns.map((turn, index) => (dropped + index < trimmedUpTo ? trimmed(turn) : turn)),
  };
}
