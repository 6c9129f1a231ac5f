import type { TaskEvent } from '../../contracts/events.ts';
import { readStored, writeStored } from '../hooks/stored.ts';
import { filterParts, isSame, type Parts, partsOf } from './parts.ts';

/** A draft as it went out. Once it has arrived, this much is cleared, and whatever was written since stays. */
export type SentDraft =
  | { key: string; parts: Parts | undefined }
  /** A form, which stays whole if it has changed. It then moves to `nextKey`, if there is one. */
  | { key: string; whole: unknown; nextKey?: string };

/** By command id. Stored, so that a reload does not forget a command whose reply never came. */
type Unconfirmed = Record<string, SentDraft[]>;

export function sentWhole(key: string, nextKey?: string): SentDraft {
  return { key, whole: readStored(key), nextKey };
}

function without(draft: Parts, sent: Parts | undefined): Parts | undefined {
  if (typeof draft === 'string' && typeof sent === 'string' && draft.startsWith(sent))
    return draft.slice(sent.length).trimStart() || undefined;
  const gone = partsOf(sent);
  return filterParts(draft, (part) => !gone.includes(part));
}

export function clearSent(drafts: SentDraft[]): void {
  for (const sent of drafts) {
    const draft = readStored<Parts>(sent.key);
    if (draft === undefined) continue;

    if (!('whole' in sent)) writeStored(sent.key, without(draft, sent.parts));
    else if (isSame(draft, sent.whole)) writeStored(sent.key, undefined);
    else if (sent.nextKey && readStored(sent.nextKey) === undefined) {
      writeStored(sent.nextKey, draft);
      writeStored(sent.key, undefined);
    }
  }
}

function unconfirmedKey(taskId: string): string {
  return `${taskId}:unconfirmed`;
}

export function noteSending(taskId: string, commandId: string, drafts: SentDraft[]): void {
  const key = unconfirmedKey(taskId);
  if (drafts.length > 0) writeStored(key, { ...readStored<Unconfirmed>(key), [commandId]: drafts });
}

/** Clears a command's drafts if it was taken. A second call for the same command does nothing. */
export function settle(taskId: string, commandId: string, isTaken: boolean): void {
  const key = unconfirmedKey(taskId);
  const { [commandId]: drafts, ...others } = readStored<Unconfirmed>(key) ?? {};
  if (!drafts) return;
  writeStored(key, Object.keys(others).length > 0 ? others : undefined);
  if (isTaken) clearSent(drafts);
}

/** The event that says whether a command was taken or refused. */
export function outcomeOf(events: TaskEvent[], commandId: string | undefined): TaskEvent | undefined {
  return events.find((event) => event.commandId === commandId);
}

/** The timeline tells what became of a command, whether or not its reply arrived. */
export function settleByTimeline(taskId: string, events: TaskEvent[]): void {
  for (const commandId of Object.keys(readStored<Unconfirmed>(unconfirmedKey(taskId)) ?? {})) {
    const outcome = outcomeOf(events, commandId);
    if (outcome) settle(taskId, commandId, outcome.type !== 'refused');
  }
}
