import { useCallback } from 'react';
import { readStored, storedName, useStored, writeStored } from '../hooks/stored.ts';
import { filterParts, type Parts, partsOf } from './parts.ts';

// A user's tabs share their drafts. Each notes the parts that it wrote in sessionStorage, which outlives a reload.

function ownParts(key: string): string[] {
  try {
    return JSON.parse(sessionStorage.getItem(storedName(key)) ?? '[]');
  } catch {
    return [];
  }
}

export function writeDraft(key: string, draft: Parts | undefined): void {
  const [before, own] = [partsOf(readStored(key)), ownParts(key)];
  const written = partsOf(draft).filter((part) => own.includes(part) || !before.includes(part));
  try {
    sessionStorage.setItem(storedName(key), JSON.stringify(written));
  } catch {
    // The draft then counts as another tab's, so it is shown before it is sent.
  }
  writeStored(key, draft);
}

export function useDraft<T extends Parts>(key: string, empty: T): [T, (draft: T | undefined) => void] {
  return [useStored(key, empty)[0], useCallback((draft) => writeDraft(key, draft), [key])];
}

/** The parts of a draft that this tab wrote, or with `isHere` false, the others. */
export function writtenHere<T extends Parts>(key: string, isHere = true): T | undefined {
  const [draft, own] = [readStored<T>(key), ownParts(key)];
  // The start of a text is gone once it has been sent.
  return draft && filterParts(draft, (part) => own.some((text) => text.endsWith(part)) === isHere);
}
