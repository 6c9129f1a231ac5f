import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useEffect, useMemo, useRef, useState } from 'react';
import { type ChangeData, getChangeKey, type ViewType } from 'react-diff-view';
import type { FileDiff } from '../../../contracts/review.ts';
import { shorten } from '../../../contracts/wording.ts';
import { newId } from '../../data/client.ts';
import { fileQuery } from '../../data/queries.ts';
import { DiffTable } from '../../diff/DiffTable.tsx';
import {
  findChange,
  type Gap,
  gapAround,
  type LinePlace,
  linesOf,
  placeOf,
  toViewHunks,
  withGapsOpened,
} from '../../diff/hunks.ts';
import { setParameters } from '../../hooks/address.ts';
import { useStable } from '../../hooks/stable.ts';
import { Failure } from '../../ui/Notice.tsx';
import { dropEmptyDrafts, putDraftComment } from '../drafts.ts';
import { NoteCard } from './NoteCard.tsx';
import type { Note, Scope } from './notes.ts';

export interface LinesProps {
  file: FileDiff;
  scope: Scope;
  layout: ViewType;
  notes: Note[];
  /** The line that the address names. */
  target: LinePlace | undefined;
}

export function startComment(scope: Scope, path: string, change?: ChangeData): void {
  dropEmptyDrafts(scope.taskId);
  const id = newId();
  const place = change ? placeOf(change) : { side: 'new' as const };
  const quote = change ? shorten(change.content, 300) : null;
  putDraftComment(scope.taskId, id, {
    id,
    path,
    ...place,
    revision: scope.revision,
    text: '',
    resolved: false,
    isNew: true,
    quote,
  });
}

export function FileLines({ file, scope, layout, notes, target }: LinesProps): ReactNode {
  const { path, action } = file;
  const isWhole = action === 'create' || action === 'delete';
  const changed = useMemo(() => toViewHunks(file.hunks), [file]);
  const [opened, setOpened] = useState<Gap[]>([]);
  const places = isWhole ? [] : [target, ...notes.map(({ place }) => place)];
  const gaps = useStable([...opened, ...places.flatMap((place) => (place ? gapAround(changed, place) : []))]);
  const oldVersion = scope.from
    ? { revision: scope.from }
    : { revision: scope.revision, side: 'old' as const };
  const old = useQuery({
    ...fileQuery(scope.taskId, { path: file.from ?? path, ...oldVersion }),
    enabled: gaps.length > 0,
    staleTime: Number.POSITIVE_INFINITY,
  });
  const oldLines = useMemo(() => old.data && linesOf(old.data.text ?? ''), [old.data]);
  const hunks = useMemo(
    () => withGapsOpened(changed, oldLines ?? [], oldLines ? gaps : []),
    [changed, oldLines, gaps],
  );

  const onLine = useCallback(
    (change: ChangeData) => {
      const { side, line } = placeOf(change);
      setParameters({ file: path, line, side: side === 'old' ? side : undefined });
      if (scope.canComment && (side === 'new' || scope.from === undefined)) startComment(scope, path, change);
    },
    [scope, path],
  );

  const frame = useRef<HTMLDivElement>(null);
  // A link's line may lie among hidden ones, and is then there only once they have been read.
  const [linked] = useState(target);
  const isLinkedShown = linked !== undefined && findChange(hunks, linked) !== undefined;
  useEffect(() => {
    if (isLinkedShown)
      frame.current?.querySelector('.diff-code-selected')?.scrollIntoView({ block: 'center' });
  }, [isLinkedShown]);

  const widgets: Record<string, ReactNode[]> = {};
  const adrift: ReactNode[] = [];
  for (const note of notes) {
    const change = note.place && findChange(hunks, note.place);
    const card = <NoteCard key={note.id} note={note} scope={scope} isAdrift={!change} />;
    if (change) widgets[getChangeKey(change)] = [...(widgets[getChangeKey(change)] ?? []), card];
    else adrift.push(card);
  }

  return (
    <div ref={frame}>
      {adrift}
      <Failure error={old.error} />
      {hunks.length > 0 ? (
        <DiffTable
          path={path}
          hunks={hunks}
          layout={isWhole ? 'unified' : layout}
          widgets={widgets}
          selected={target && findChange(hunks, target)}
          onLine={onLine}
          lineAction={scope.canComment ? 'Comment on' : 'Link to'}
          context={
            isWhole ? undefined : { oldLength: oldLines?.length, open: (gap) => setOpened([...opened, gap]) }
          }
        />
      ) : (
        <p className="padded muted">
          {file.binary ? 'A binary file. Download the patch to inspect it.' : 'No line changes.'}
        </p>
      )}
    </div>
  );
}
