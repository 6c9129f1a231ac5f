import type { FileDiff, Thread } from '../../../contracts/review.ts';
import type { LinePlace } from '../../diff/hunks.ts';
import type { DraftComment } from '../drafts.ts';

/** A sent comment, a draft, or a sent comment with a draft that resolves it. */
export interface DiffComment {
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

export function commentsByPath(
  threads: Thread[],
  drafts: DraftComment[],
  scope: Scope,
  files: FileDiff[],
): Record<string, DiffComment[]> {
  // The old side of a comparison is not the base, and another attempt has other lines.
  const placeAt = (side: LinePlace['side'], line: number | null | undefined): LinePlace | null =>
    line && scope.attempt === undefined && (side === 'new' || scope.from === undefined)
      ? { side, line }
      : null;

  const sent = threads.map((thread): DiffComment => {
    const { id, path, side, line } = thread;
    return {
      id,
      path,
      place: placeAt(side, line),
      thread,
      draft: drafts.find((draft) => draft.id === id && !draft.isNew),
    };
  });
  const unsent = drafts
    .filter(({ isNew }) => isNew)
    .map((draft): DiffComment => {
      const { id, path, side, line, revision, fingerprint } = draft;
      const isSameCode =
        revision === scope.revision ||
        files.some((file) => file.path === path && file.fingerprint === fingerprint);
      // One that was reworded while it was being sent has its thread's id, and replaces that text when it is sent.
      return { id: `draft ${id}`, path, place: isSameCode ? placeAt(side, line) : null, draft };
    });

  // The prefix stops a path such as "constructor" from matching a property of Object.prototype.
  const groups: Record<string, DiffComment[]> = {};
  for (const comment of [...sent, ...unsent])
    groups[`/${comment.path}`] = [...(groups[`/${comment.path}`] ?? []), comment];
  return groups;
}

export function isOpen({ thread, draft }: DiffComment): boolean {
  return !(draft?.resolved ?? thread?.resolved);
}
