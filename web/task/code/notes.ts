import type { Thread } from '../../../contracts/review.ts';
import type { LinePlace } from '../../diff/hunks.ts';
import type { DraftComment } from '../drafts.ts';

/** A sent comment, a draft, or a sent comment with a draft that resolves it. */
export interface Note {
  id: string;
  path: string;
  /** Null where it has no line in the diff that is shown. */
  place: LinePlace | null;
  thread?: Thread;
  draft?: DraftComment;
}

/** Which diff is shown. */
export interface Scope {
  taskId: string;
  revision: number;
  from: number | undefined;
  attempt: number | undefined;
  canComment: boolean;
}

export function notesByPath(threads: Thread[], drafts: DraftComment[], scope: Scope): Record<string, Note[]> {
  // The old side of a comparison is not the base, and another attempt has other lines.
  const placeAt = (side: LinePlace['side'], line: number | null | undefined): LinePlace | null =>
    line && scope.attempt === undefined && (side === 'new' || scope.from === undefined)
      ? { side, line }
      : null;

  const sent = threads.map((thread): Note => {
    const { id, path, side, line } = thread;
    return { id, path, place: placeAt(side, line), thread, draft: drafts.find((draft) => draft.id === id) };
  });
  const unsent = drafts
    .filter(({ isNew }) => isNew)
    .map((draft): Note => {
      const { id, path, side, line, revision } = draft;
      return { id, path, place: revision === scope.revision ? placeAt(side, line) : null, draft };
    });

  // The prefix keeps a file that is named "constructor" from finding one.
  const groups: Record<string, Note[]> = {};
  for (const note of [...sent, ...unsent])
    groups[`/${note.path}`] = [...(groups[`/${note.path}`] ?? []), note];
  return groups;
}

export function isOpen({ thread, draft }: Note): boolean {
  return !(draft?.resolved ?? thread?.resolved);
}
