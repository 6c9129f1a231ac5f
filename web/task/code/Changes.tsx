import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useDeferredValue, useEffect, useMemo } from 'react';
import type { ViewType } from 'react-diff-view';
import type { FileDiff, Thread } from '../../../contracts/review.ts';
import { count } from '../../../contracts/wording.ts';
import { get, taskPath } from '../../data/client.ts';
import { numberIn, setParameters, useParameters } from '../../hooks/address.ts';
import { useShortcuts } from '../../hooks/shortcuts.ts';
import { useStable } from '../../hooks/stable.ts';
import { readStored, useStored, writeStored } from '../../hooks/stored.ts';
import { Failure } from '../../ui/Notice.tsx';
import { Path } from '../../ui/Path.tsx';
import { Segments } from '../../ui/Segments.tsx';
import { useDraftComments } from '../drafts.ts';
import { Counts } from './Counts.tsx';
import { FileCard } from './FileCard.tsx';
import { FileTree } from './FileTree.tsx';
import { NoteCard } from './NoteCard.tsx';
import { isOpen, type Note, notesByPath, type Scope } from './notes.ts';

const NO_NOTES: Note[] = [];
const NONE_VIEWED: string[] = [];

interface Props {
  files: FileDiff[];
  scope: Scope;
  outsidePlan: string[];
  /** The last event that may have brought comments. */
  lastVerdict: number | undefined;
  tools: ReactNode;
}

/** A mark is of a file's content, so it clears when the file changes. */
function markOf({ path, fingerprint }: FileDiff): string {
  return `${fingerprint} ${path}`;
}

function cardOf(path: string | null): HTMLElement | null {
  return document.querySelector(`[data-path="${CSS.escape(path ?? '')}"]`);
}

/**
 * The position of the file that has the focus, or else of the first on the screen. With `mayBeNone`,
 * a reader who has not reached the first file is before it.
 */
function fileInHand(mayBeNone = false): number {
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
  cardOf(file.path)?.scrollIntoView();
  cardOf(file.path)?.querySelector<HTMLElement>('.fold')?.focus({ preventScroll: true });
}

function useNotes(
  scope: Scope,
  lastVerdict: number | undefined,
): { notes: Record<string, Note[]>; error: Error | null } {
  const { taskId, revision } = scope;
  const { data, error } = useQuery({
    queryKey: ['comments', taskId, revision, lastVerdict],
    queryFn: () => get<{ comments: Thread[] }>(taskPath(taskId, '/comments'), { revision }),
  });
  // Typing need not wait for the diff around it, but a new field must be there for the first key.
  const [latest] = useDraftComments(taskId);
  const lagging = useDeferredValue(latest);
  const drafts =
    lagging.length === latest.length && lagging.at(-1)?.id === latest.at(-1)?.id ? lagging : latest;
  // Files whose notes stay the same are not rendered again while someone types.
  return { notes: useStable(notesByPath(data?.comments ?? [], drafts, scope)), error };
}

export function Changes({ files, scope, outsidePlan, lastVerdict, tools }: Props): ReactNode {
  const { notes, error } = useNotes(scope, lastVerdict);
  const notesOf = ({ path }: FileDiff): Note[] => notes[`/${path}`] ?? NO_NOTES;
  const elsewhere = Object.values(notes)
    .flat()
    .filter((note) => !files.some(({ path }) => path === note.path));
  const [layout, setLayout] = useStored<ViewType>('layout', 'unified');

  const viewedKey = `${scope.taskId}:viewed`;
  const [viewed] = useStored(viewedKey, NONE_VIEWED);
  const isViewed = (file: FileDiff): boolean => viewed.includes(markOf(file));
  const toggleViewed = useCallback(
    (file: FileDiff) => {
      const marks = new Set(readStored<string[]>(viewedKey));
      if (!marks.delete(markOf(file))) marks.add(markOf(file));
      writeStored(viewedKey, [...marks]);
      // A long file that folds away would leave the reader somewhere below it.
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
      cardOf(new URLSearchParams(location.search).get('file'))?.scrollIntoView();
  }, []);

  useShortcuts({
    j: () => goTo(files[fileInHand(true) + 1]),
    k: () => goTo(files[fileInHand() - 1]),
    v() {
      const file = files[fileInHand()];
      if (file) toggleViewed(file);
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
        <Segments<ViewType>
          label="Layout"
          options={{ unified: 'Unified', split: 'Split' }}
          value={layout}
          onChange={setLayout}
        />
      </div>
      <Failure error={error} />
      <div className="changes">
        <div className="sidebar">
          <FileTree
            files={files}
            current={current}
            isViewed={isViewed}
            hasOpenComments={(file) => notesOf(file).some(isOpen)}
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
              notes={notesOf(file)}
              target={file.path === current ? target : undefined}
              isViewed={isViewed(file)}
              isOutsidePlan={outsidePlan.includes(file.path)}
              toggleViewed={toggleViewed}
            />
          ))}
          {elsewhere.map((note) => (
            <section key={note.id} className="card file">
              <header className="row">
                <Path path={note.path} /> <small>is not in this diff</small>
              </header>
              <NoteCard note={note} scope={scope} isAdrift />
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
        <kbd>v</kbd> viewed, <kbd>s</kbd> split
      </li>
    </ul>
  );
}
