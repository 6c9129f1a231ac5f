import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useEffect, useMemo, useRef, useState } from 'react';
import { type ChangeData, getChangeKey, type ViewType } from 'react-diff-view';
import type { Explanation } from '../../../contracts/inquiries.ts';
import type { FileDiff } from '../../../contracts/review.ts';
import type { Concern } from '../../../contracts/summary.ts';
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
import { keepInView, reveal } from '../../ui/scroll.ts';
import { dropEmptyDrafts, putDraftComment } from '../drafts.ts';
import { ExplanationCard } from '../evidence/Explanations.tsx';
import { Mark } from '../evidence/marks.tsx';
import { BinaryChange } from './BinaryChange.tsx';
import { CommentCard } from './CommentCard.tsx';
import type { DiffComment, Scope } from './comments.ts';

export interface LinesProps {
  file: FileDiff;
  scope: Scope;
  layout: ViewType;
  comments: DiffComment[];
  /** Of all files. */
  marks: Concern[];
  explanations: Explanation[];
  /** The line that the URL links to. */
  target: LinePlace | undefined;
}

export function startComment(scope: Scope, { path, fingerprint }: FileDiff, change?: ChangeData): void {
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
    fingerprint,
  });
}

export function FileLines({
  file,
  scope,
  layout,
  comments,
  marks,
  explanations,
  target,
}: LinesProps): ReactNode {
  const { path, action } = file;
  const isWhole = action === 'create' || action === 'delete';
  const changed = useMemo(() => toViewHunks(file.hunks), [file]);
  const [opened, setOpened] = useState<Gap[]>([]);
  // In a comparison the old side is another revision, whose lines are not the base's.
  const placeIn = ({ line, side = 'new' }: Partial<LinePlace>): LinePlace | null =>
    line && !(side === 'old' && scope.from) ? { line, side } : null;
  const own = [
    ...marks
      .filter((mark) => mark.path === path)
      .map((mark) => ({
        place: placeIn(mark),
        widget: <Mark key={`${mark.line} ${mark.text}`} concern={mark} />,
      })),
    ...explanations
      .filter((one) => one.path === path)
      .map((one) => ({
        place: placeIn(one),
        widget: <ExplanationCard key={one.number} explanation={one} />,
      })),
  ];
  const places = isWhole
    ? []
    : [target, ...own.map(({ place }) => place), ...comments.map(({ place }) => place)];
  const gaps = useStable([...opened, ...places.flatMap((place) => (place ? gapAround(changed, place) : []))]);
  const oldVersion = scope.from
    ? { revision: scope.from }
    : { revision: scope.revision, side: 'old' as const };
  const old = useQuery({
    ...fileQuery(scope.taskId, { path: file.from ?? path, ...oldVersion }),
    enabled: gaps.length > 0,
    staleTime: Number.POSITIVE_INFINITY,
  });
  const oldText = old.data?.text;
  const oldLines = useMemo(() => (typeof oldText === 'string' ? linesOf(oldText) : undefined), [oldText]);
  const hunks = useMemo(
    () => withGapsOpened(changed, oldLines ?? [], oldLines ? gaps : []),
    [changed, oldLines, gaps],
  );

  const onLine = useCallback(
    (change: ChangeData) => {
      const { side, line } = placeOf(change);
      setParameters({ file: path, line, side: side === 'old' ? side : undefined });
      if (scope.canComment && (side === 'new' || scope.from === undefined)) startComment(scope, file, change);
    },
    [scope, path, file],
  );

  const frame = useRef<HTMLDivElement>(null);
  // The linked line may be in a collapsed gap, and then appears only after the file has been fetched.
  const [linked] = useState(target);
  const isLinkedShown = linked !== undefined && findChange(hunks, linked) !== undefined;
  useEffect(() => {
    if (isLinkedShown) keepInView(frame.current?.querySelector('.diff-code-selected'), 'center');
  }, [isLinkedShown]);

  const selected = target && findChange(hunks, target);
  const widgets: Record<string, ReactNode[]> = {};
  const detached: ReactNode[] = [];
  function put(change: ChangeData | null | undefined, widget: ReactNode): void {
    if (change) widgets[getChangeKey(change)] = [...(widgets[getChangeKey(change)] ?? []), widget];
    else detached.push(widget);
  }
  for (const { place, widget } of own) put(place && findChange(hunks, place), widget);
  for (const comment of comments) {
    const change = comment.place && findChange(hunks, comment.place);
    put(change, <CommentCard key={comment.id} comment={comment} scope={scope} isDetached={!change} />);
  }

  return (
    <div ref={frame}>
      {detached}
      <Failure error={old.error} />
      {oldText === null && (
        <p className="padded muted" role="status" ref={reveal}>
          This file is too large for more of its lines to be shown.
        </p>
      )}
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
            isWhole || oldText === null
              ? undefined
              : { oldLength: oldLines?.length, open: (gap) => setOpened([...opened, gap]) }
          }
        />
      ) : file.binary ? (
        <BinaryChange file={file} scope={scope} />
      ) : (
        <p className="padded muted">No line changes.</p>
      )}
    </div>
  );
}
