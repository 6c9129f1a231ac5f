import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useDeferredValue, useEffect, useMemo } from 'react';
import type { ViewType } from 'react-diff-view';
import type { Explanation } from '../../../contracts/inquiries.ts';
import type { FileDiff, Thread } from '../../../contracts/review.ts';
import type { Concern } from '../../../contracts/summary.ts';
import { count } from '../../../contracts/wording.ts';
import { get, taskPath } from '../../data/client.ts';
import { useIsNarrow } from '../../hooks/narrow.ts';
import { useShortcuts } from '../../hooks/shortcuts.ts';
import { useStable } from '../../hooks/stable.ts';
import { readStored, useStored, writeStored } from '../../hooks/stored.ts';
import { numberIn, setParameters, useParameters } from '../../hooks/url.ts';
import { Failure } from '../../ui/Notice.tsx';
import { Path } from '../../ui/Path.tsx';
import { Segments } from '../../ui/Segments.tsx';
import { keepInView } from '../../ui/scroll.ts';
import { useDraftComments } from '../drafts.ts';
import { CommentCard } from './CommentCard.tsx';
import { Counts } from './Counts.tsx';
import { commentsByPath, type DiffComment, isOpen, type Scope } from './comments.ts';
import { FileCard } from './FileCard.tsx';
import { FileTree } from './FileTree.tsx';

const NO_COMMENTS: DiffComment[] = [];
const NONE_VIEWED: string[] = [];

interface Props {
  files: FileDiff[];
  scope: Scope;
  outsidePlan: string[];
  marks: Concern[];
  explanations: Explanation[];
  /** The last event that may have brought comments. */
  lastDecision: number | undefined;
  tools: ReactNode;
}

/** A viewed mark clears when the file changes, and when the model answers a comment on it. */
function markOf({ path, fingerprint }: FileDiff, comments: DiffComment[]): string {
  const answers = comments.flatMap(({ thread }) => thread?.answers ?? []).length;
  return `${fingerprint}${answers > 0 ? `+${answers}` : ''} ${path}`;
}

function cardOf(path: string | null): HTMLElement | null {
  return document.querySelector(`[data-path="${CSS.escape(path ?? '')}"]`);
}

/**
 * The index of the focused file, or else of the first visible one. With `mayBeNone`, returns -1 while the
 * page is scrolled above the first file.
 */
function currentFileIndex(mayBeNone = false): number {
  const cards = [...document.querySelectorAll('[data-path]')];
  const shown = cards.filter(
    (card) => card.getBoundingClientRect().bottom > 60 && card.getBoundingClientRect().top < innerHeight,
  );
  const focused = shown.find((card) => card.contains(document.activeElement));
  const first = mayBeNone && (shown[0]?.getBoundingClientRect().top ?? 0) > 60 ? undefined : shown[0];
  return cards.indexOf((focused ?? first) as Element);
}

function goTo(file: FileDiff | undefined): void {
  if (!file) return;
  setParameters({ file: file.path, line: undefined, side: undefined });
  keepInView(cardOf(file.path), 'start');
  cardOf(file.path)?.querySelector<HTMLElement>('.fold')?.focus({ preventScroll: true });
}

function useComments(
  scope: Scope,
  files: FileDiff[],
  lastDecision: number | undefined,
): { comments: Record<string, DiffComment[]>; error: Error | null } {
  const { taskId, revision } = scope;
  const { data, error } = useQuery({
    queryKey: ['comments', taskId, revision, lastDecision],
    queryFn: () => get<{ comments: Thread[] }>(taskPath(taskId, '/comments'), { revision }),
  });
  // Defer re-rendering the diff while typing, but render a new draft at once so that no keystroke is lost.
  const [latest] = useDraftComments(taskId);
  const lagging = useDeferredValue(latest);
  const drafts =
    lagging.length === latest.length && lagging.at(-1)?.id === latest.at(-1)?.id ? lagging : latest;
  // Stable identity avoids re-rendering files whose comments are unchanged.
  return { comments: useStable(commentsByPath(data?.comments ?? [], drafts, scope, files)), error };
}

export function Changes({
  files,
  scope,
  outsidePlan,
  marks,
  explanations,
  lastDecision,
  tools,
}: Props): ReactNode {
  const { comments, error } = useComments(scope, files, lastDecision);
  const commentsOf = ({ path }: FileDiff): DiffComment[] => comments[`/${path}`] ?? NO_COMMENTS;
  const elsewhere = Object.values(comments)
    .flat()
    .filter((comment) => !files.some(({ path }) => path === comment.path));
  const [chosenLayout, setLayout] = useStored<ViewType>('layout', 'unified');
  const isNarrow = useIsNarrow();
  const layout = isNarrow ? 'unified' : chosenLayout;

  const viewedKey = `${scope.taskId}:viewed`;
  const [viewed] = useStored(viewedKey, NONE_VIEWED);
  const isViewed = (file: FileDiff): boolean => viewed.includes(markOf(file, commentsOf(file)));
  const toggleViewed = useCallback(
    (file: FileDiff, itsComments: DiffComment[]) => {
      const mark = markOf(file, itsComments);
      const marks = new Set(readStored<string[]>(viewedKey));
      if (!marks.delete(mark)) marks.add(mark);
      writeStored(viewedKey, [...marks]);
      // Collapsing a long file would otherwise leave the viewport far below it.
      if ((cardOf(file.path)?.getBoundingClientRect().top ?? 0) < 0) cardOf(file.path)?.scrollIntoView();
    },
    [viewedKey],
  );

  const parameters = useParameters();
  const current = parameters.get('file');
  const [line, side] = [
    numberIn(parameters, 'line'),
    parameters.get('side') === 'old' ? 'old' : 'new',
  ] as const;
  const target = useMemo(() => (line ? { side, line } : undefined), [side, line]);
  useEffect(() => {
    if (!document.querySelector('.diff-code-selected'))
      keepInView(cardOf(new URLSearchParams(location.search).get('file')), 'start');
  }, []);

  useShortcuts({
    j: () => goTo(files[currentFileIndex(true) + 1]),
    k: () => goTo(files[currentFileIndex() - 1]),
    v() {
      const file = files[currentFileIndex()];
      if (file) toggleViewed(file, commentsOf(file));
    },
    s: () => setLayout(layout === 'split' ? 'unified' : 'split'),
  });

  const total = (name: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[name], 0);
  return (
    <>
      <div className="row wrap toolbar">
        <h2>{count(new Set(files.map(({ path }) => path)).size, 'file')}</h2>
        <Counts added={total('added')} removed={total('removed')} />
        <small className="grow">{`${files.filter(isViewed).length} viewed`}</small>
        {tools}
        {!isNarrow && (
          <Segments<ViewType>
            label="Layout"
            options={{ unified: 'Unified', split: 'Split' }}
            value={layout}
            onChange={setLayout}
          />
        )}
      </div>
      <Failure error={error} />
      <div className="changes">
        <div className="sidebar">
          <FileTree
            files={files}
            current={current}
            isViewed={isViewed}
            hasOpenComments={(file) => commentsOf(file).some(isOpen)}
            onChoose={goTo}
          />
          <Keys />
        </div>
        <div className="stack">
          {files.length === 0 && <p className="card padded muted">The two revisions have the same code.</p>}
          {files.map((file) => (
            <FileCard
              key={`${file.action} ${file.path}`}
              file={file}
              scope={scope}
              layout={layout}
              comments={commentsOf(file)}
              marks={marks}
              explanations={explanations}
              target={file.path === current ? target : undefined}
              isViewed={isViewed(file)}
              isOutsidePlan={outsidePlan.includes(file.path)}
              toggleViewed={toggleViewed}
            />
          ))}
          {elsewhere.map((comment) => (
            <section key={comment.id} className="card file">
              <header className="row">
                <Path path={comment.path} /> <small>is not in this diff</small>
              </header>
              <CommentCard comment={comment} scope={scope} isDetached />
            </section>
          ))}
        </div>
      </div>
    </>
  );
}

function Keys(): ReactNode {
  return (
    <ul className="keys" aria-label="Keys">
      <li>
        <kbd>j</kbd> <kbd>k</kbd> next and previous file
      </li>
      <li>
        <kbd>↑</kbd> <kbd>↓</kbd> line, <kbd>Enter</kbd> comment
      </li>
      <li>
        <kbd>v</kbd> viewed, <kbd>s</kbd> split, <kbd>f</kbd> feedback
      </li>
    </ul>
  );
}
