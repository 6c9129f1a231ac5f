import { sha256 } from '../system/hash.ts';
import {
  type Content,
  imagesIn,
  type Native,
  type Prompt,
  partsOf,
  type ToolCall,
  type Turn,
} from './messages.ts';
import { isBlind, type Quirks } from './quirks.ts';

/** An image's data is in base64. */
export type LoadedPart = { type: 'text'; text: string } | { type: 'image'; mediaType: string; data: string };

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  calls: ToolCall[];
  native: Native['parts'];
}

export type Message =
  | AssistantMessage
  | { role: 'user'; parts: LoadedPart[] }
  | { role: 'tool'; id: string; parts: LoadedPart[] };

/** By blob. An image that is missing here is not shown. */
export type LoadedImages = ReadonlyMap<string, string>;

export async function loadImages(
  prompt: Prompt,
  readBlob: (hash: string) => Promise<Buffer>,
): Promise<LoadedImages> {
  const load = async (blob: string) => [blob, (await readBlob(blob)).toString('base64')] as const;
  return new Map(await Promise.all(imagesIn(prompt).map(({ blob }) => load(blob))));
}

export function unseenImage(name: string): string {
  return `[There is an image here, ${name}, which you cannot be shown.]`;
}

/** For each turn, a hash of all that comes before it; and last, one of the whole prompt. */
export function prefixesOf({ system, user, tools, turns = [] }: Prompt): string[] {
  const prefixes = [sha256(JSON.stringify([system, user, tools]))];
  for (const turn of turns) prefixes.push(sha256(prefixes.at(-1) + JSON.stringify(turn)));
  return prefixes.map((hash) => hash.slice(0, 16));
}

/** For each turn, the native parts that this server will take back. */
function nativePartsOf(prompt: Prompt, source: string, quirks: Quirks): Native['parts'][] {
  const { turns = [] } = prompt;
  const isBound = quirks.has('bound-reasoning') && !quirks.has('thinking-budget');
  const prefixes = isBound ? prefixesOf(prompt) : [];
  const first = quirks.has('stale-reasoning')
    ? turns.length
    : turns.findLastIndex(({ native }) => native?.source === source && native.isRestart);
  return turns.map(({ native }, index) =>
    native?.source === source && index >= first && (!isBound || native.prefix === prefixes[index])
      ? native.parts
      : [],
  );
}

/** Nine letters and digits are the one form of id that every server takes. Its own ids, a server gets back as they were. */
function createIds(source: string): (turn: Turn, id: string) => string {
  const used = new Set<string>();
  return ({ native }, given) => {
    let id = given;
    if (!id || native?.source !== source) id = sha256(id).slice(0, 9);
    while (used.has(id)) id = sha256(id + used.size).slice(0, 9);
    used.add(id);
    return id;
  };
}

/** A prompt as one server may be sent it, whichever models wrote its turns. */
export function messagesOf(prompt: Prompt, source: string, quirks: Quirks, images: LoadedImages): Message[] {
  const load = (content: Content | undefined): LoadedPart[] =>
    partsOf(content).flatMap((part): LoadedPart[] => {
      // Servers refuse a blank text, and half of a surrogate pair.
      if (part.type === 'text')
        return part.text.trim() ? [{ type: 'text', text: part.text.toWellFormed() }] : [];
      const data = isBlind(quirks) ? undefined : images.get(part.blob);
      if (data) return [{ type: 'image', mediaType: part.mediaType, data }];
      return [{ type: 'text', text: unseenImage(part.name) }];
    });

  const natives = nativePartsOf(prompt, source, quirks);
  const idOf = createIds(source);
  const messages: Message[] = [{ role: 'user', parts: load(prompt.user) }];
  for (const [index, turn] of (prompt.turns ?? []).entries()) {
    const calls = turn.calls.map((call) => ({ ...call, id: idOf(turn, call.id) }));
    const remark = load(turn.remark);
    if (turn.text || calls.length > 0)
      messages.push({
        role: 'assistant',
        text: turn.text.toWellFormed(),
        calls,
        native: natives[index] ?? [],
      });
    for (const { id, result } of calls) messages.push({ role: 'tool', id, parts: load(result) });
    if (remark.length > 0) messages.push({ role: 'user', parts: remark });
  }
  return messages;
}

/**
 * Where Claude is to cache: after the task, which outlasts a trimming, and at the ends of the last prompt and of
 * this one. It looks back only 20 blocks from a marker, which one step with many calls can pass.
 */
export function cachePoints<T extends { role: string }>(messages: T[]): Set<T | undefined> {
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  return new Set([messages[0], messages[lastReply - 1], messages.at(-1)]);
}
