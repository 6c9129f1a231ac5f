import { type Prompt, partsOf, type Turn, textOf } from '../model/messages.ts';
import { CHARACTERS_PER_TOKEN, estimateTokens, promptTokens, turnTokens } from '../model/tokens.ts';
import type { Blobs } from '../store/blobs.ts';
import type { Role } from './roles/role.ts';
import { type TurnSize, windowOf } from './window.ts';

const SHORT_RESULT = 200;
/** Of the room for turns, what the results of one step may take. */
const RESULTS_SHARE = { most: 0.4, least: 0.1 };
/** The rest is left for the step that crosses this mark, so that the summary is written from all of them. */
const SUMMARISE_AT = 0.8;
const FEWEST_STEPS_A_SUMMARY = 4;
/** Of the room for turns, what the summary may take, and the newest turns that stay beside it. */
const AFTER_SUMMARY = { summary: 0.2, turns: 0.15 };
/** How many turns keep their results where they are collapsed. */
const COLLAPSING = { after: 24, keep: 6 };

export interface Entry extends TurnSize {
  blob: string;
  /** Equal for two steps that do the same to the same files. Null for a step that did nothing usable. */
  signature: string | null;
}

/** An agent's conversation. Each turn is a blob of its own, so that a step stores only what it adds. */
export interface Transcript {
  /** The blob of the prompt that it starts with. */
  opening: string;
  entries: Entry[];
  /** The opening holds a summary in place of the entries before `from`. It was written when there were `at`. */
  summary?: { blob: string; from: number; at: number };
  /** The blob of a turn that still has calls to carry out. */
  openTurn?: string;
  /** Source files that its commands wrote and git ignores. */
  ignored?: string[];
}

/** What decides how much of a transcript a prompt holds. */
export interface Frame {
  blobs: Blobs;
  role: Role;
  /** The most that a prompt may have. */
  tokens: number;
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
  return { ...transcript, openTurn: undefined, entries: [...transcript.entries, entry] };
}

/** Every turn, the summarised ones too. */
export function loadTurns(blobs: Blobs, { entries }: Pick<Transcript, 'entries'>): Promise<Turn[]> {
  return blobs.getEachJson<Turn>(entries.map(({ blob }) => blob));
}

export function toolSpecsOf({ tools }: Role): Prompt['tools'] {
  return tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
}

interface Measures {
  start: Prompt;
  entries: Entry[];
  /** In tokens, for the entries. */
  room: number;
  used: number;
}

async function measure({ blobs, role, tokens }: Frame, transcript: Transcript): Promise<Measures> {
  const { opening, summary } = transcript;
  const start: Prompt = { ...(await blobs.getJson<Prompt>(opening)), tools: toolSpecsOf(role) };
  if (summary) {
    const text = `\n# Your work so far, summarised\n${await blobs.getText(summary.blob)}`;
    start.user = [...partsOf(start.user), { type: 'text', text }];
  }
  const entries = transcript.entries.slice(summary?.from);
  const room = tokens - promptTokens(start) - estimateTokens(JSON.stringify(start.tools));
  return { start, entries, room, used: entries.reduce((sum, entry) => sum + entry.tokens, 0) };
}

/** The characters that the results of the next step may take. */
export async function roomForResults(frame: Frame, transcript: Transcript): Promise<number> {
  const { room, used } = await measure(frame, transcript);
  const free = frame.role.history === 'summarised' ? (room - used) * 0.8 : room;
  const tokens = Math.min(Math.max(free, room * RESULTS_SHARE.least), room * RESULTS_SHARE.most);
  return tokens * CHARACTERS_PER_TOKEN;
}

/** The conversation as the model is sent it. Old results are cut only where it would not fit otherwise, or the role says so. */
export async function promptFrom(
  frame: Frame,
  transcript: Transcript,
): Promise<{ prompt: Prompt; needsSummary: boolean }> {
  const { start, entries, room, used } = await measure(frame, transcript);
  const isSummarised = frame.role.history === 'summarised';
  const { dropped, trimmedUpTo } = windowOf(entries, room, isSummarised ? undefined : COLLAPSING);
  const turns = await loadTurns(frame.blobs, { entries: entries.slice(dropped) });

  const gap = `\n# Steps left out\nYour first ${dropped} steps no longer fit here. Their edits remain: \`git status\` and \`git diff\` show them.`;
  const sinceSummary = transcript.entries.length - (transcript.summary?.at ?? 0);
  return {
    prompt: {
      ...start,
      user: dropped > 0 ? [...partsOf(start.user), { type: 'text', text: gap }] : start.user,
      turns: turns.map((turn, index) => (dropped + index < trimmedUpTo ? trimmed(turn) : turn)),
    },
    needsSummary: isSummarised && used > room * SUMMARISE_AT && sinceSummary >= FEWEST_STEPS_A_SUMMARY,
  };
}

/** Puts a summary, written to fit a number of characters, in place of all but the newest turns. */
export async function withSummary(
  frame: Frame,
  transcript: Transcript,
  write: (characters: number) => string,
): Promise<Transcript> {
  const { entries, room } = await measure(frame, { ...transcript, summary: undefined });
  const blob = await frame.blobs.put(write(room * AFTER_SUMMARY.summary * CHARACTERS_PER_TOKEN));

  // The last turn always stays: it may be what the model has to act on next.
  let from = entries.length - 1;
  let left = room * AFTER_SUMMARY.turns - (entries[from]?.tokens ?? 0);
  for (const { tokens } of entries.slice(0, from).reverse()) {
    left -= tokens;
    if (left < 0) break;
    from -= 1;
  }
  return { ...transcript, summary: { blob, from, at: entries.length } };
}
