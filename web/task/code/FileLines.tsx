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
import { useStable } from '../../hooks/stable.ts';
import { setParameters } from '../../hooks/url.ts';
import { Failure } from '../../ui/Notice.tsx';
import { dropEmptyDrafts, putDraftComment } from '../drafts.ts';
import { CommentCard } from './CommentCard.tsx';
import type { DiffComment, Scope } from './comments.ts';

export interface LinesProps {
  file: FileDiff;
  scope: Scope;
  layout: ViewType;
  comments: DiffComment[];
  /** The line that the URL links to. */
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

export function FileLines({ file, scope, layout, comments, target }: LinesProps): ReactNode {
  const { path, action } = file;
  const isWhole = action === 'create' || action === 'delete';
  const changed = useMemo(() => toViewHunks(file.hunks), [file]);
  const [opened, setOpened] = useState<Gap[]>([]);
  const places = isWhole ? [] : [target, ...comments.map(({ place }) => place)];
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
  // The linked line may be in a collapsed gap, and then appears only after the file has been fetched.
  const [linked] = useState(target);
  const isLinkedShown = linked !== undefined && findChange(hunks, linked) !== undefined;
  useEffect(() => {
    if (isLinkedShown)
      frame.current?.querySelector('.diff-code-selected')?.scrollIntoView({ block: 'center' });
  }, [isLinkedShown]);

  const selected = target && findChange(hunks, target);
  const widgets: Record<string, ReactNode[]> = {};
  const detached: ReactNode[] = [];
  for (const comment of comments) {
    const change = comment.place && findChange(hunks, comment.place);
    const card = <CommentCard key={comment.id} comment={comment} scope={scope} isDetached={!change} />;
    if (change) widgets[getChangeKey(change)] = [...(widgets[getChangeKey(change)] ?? []), card];
    else detached.push(card);
  }

  return (
    <div ref={frame}>
      {detached}
      <Failure error={old.error} />
      {hunks.length > 0 ? (
        <DiffTable
          path={path}
          hunks={hunks}
          layout={isWhole ? 'unified' : layout}
          widgets={widgets}
          selected={selected && [selected]}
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
