import { ChevronDown, ChevronRight, MessageSquarePlus } from 'lucide-react';
import { memo, type ReactNode, startTransition, useEffect, useRef, useState } from 'react';
import type { FileDiff } from '../../../contracts/review.ts';
import { count } from '../../../contracts/wording.ts';
import { Path } from '../../ui/Path.tsx';
import { Counts } from './Counts.tsx';
import { FileLines, type LinesProps, startComment } from './FileLines.tsx';

const LINE_HEIGHT = 20;
const MAX_AUTO_SHOWN_LINES = 1_500;

const ACTIONS = { create: 'New', delete: 'Deleted', rename: 'Renamed', modify: '' };
const MODES: Record<string, string> = { 100755: 'Executable', 120000: 'Symbolic link', 160000: 'Submodule' };

interface Props extends LinesProps {
  isViewed: boolean;
  isOutsidePlan: boolean;
  toggleViewed(file: FileDiff, comments: LinesProps['comments']): void;
}

function modeOf({ oldMode, newMode }: FileDiff): string | undefined {
  return MODES[newMode ?? ''] ?? (oldMode && newMode ? 'No longer executable' : undefined);
}

export const FileCard = memo(function FileCard({
  isViewed,
  isOutsidePlan,
  toggleViewed,
  ...lines
}: Props): ReactNode {
  const { file, scope, target } = lines;
  const { path, from, action } = file;
  // Viewed files are folded, unless the user has toggled the fold manually.
  const [manualFold, setManualFold] = useState({ isViewed, isFolded: isViewed && !target });
  const isFolded = manualFold.isViewed === isViewed ? manualFold.isFolded : isViewed;
  const setFolded = (folded: boolean): void => setManualFold({ isViewed, isFolded: folded });
  const mode = modeOf(file);

  return (
    <section className="card file" aria-label={path} data-path={path}>
      <header className="row">
        <button
          type="button"
          className="icon fold"
          aria-label={`Lines of ${path}`}
          aria-expanded={!isFolded}
          onClick={() => setFolded(!isFolded)}
        >
          {isFolded ? <ChevronRight /> : <ChevronDown />}
        </button>
        <span className="row wrap grow">
          {from && (
            <span>
              <Path path={from} /> →
            </span>
          )}
          <Path path={path} />
          {ACTIONS[action] && <span className={`badge action ${action}`}>{ACTIONS[action]}</span>}
          {mode && <span className="badge warning">{mode}</span>}
          {isOutsidePlan && <span className="badge warning">Outside the plan</span>}
        </span>
        <Counts {...file} />
        {scope.canComment && (
          <button
            type="button"
            className="icon"
            title={`Comment on ${path}`}
            onClick={() => {
              setFolded(false);
              startComment(scope, file);
            }}
          >
            <MessageSquarePlus />
          </button>
        )}
        <label className="check">
          <input type="checkbox" checked={isViewed} onChange={() => toggleViewed(file, lines.comments)} />{' '}
          Viewed
        </label>
      </header>
      {!isFolded && <LazyLines {...lines} />}
    </section>
  );
});

/** Renders a file's lines only when they near the viewport. Until then, a placeholder reserves their height. */
function LazyLines(props: LinesProps): ReactNode {
  const length = props.file.hunks.reduce((sum, { lines }) => sum + lines.length, 0);
  const isLong = length > MAX_AUTO_SHOWN_LINES && props.comments.length === 0;
  const [isShown, setShown] = useState(props.target !== undefined);
  const placeholder = useRef<HTMLDivElement>(null);

  useEffect(() => {
    if (isLong || !placeholder.current) return;
    const observer = new IntersectionObserver(
      (entries) =>
        entries.some(({ isIntersecting }) => isIntersecting) && startTransition(() => setShown(true)),
      { rootMargin: '1500px' },
    );
    observer.observe(placeholder.current);
    return () => observer.disconnect();
  }, [isLong]);

  const height = length * LINE_HEIGHT;
  if (isShown) {
    // The line that a link names has to be laid out before it can be scrolled to.
    const contentVisibility = props.target ? 'visible' : 'auto';
    return (
      <div style={{ contentVisibility, containIntrinsicHeight: `auto ${height}px` }}>
        <FileLines {...props} />
      </div>
    );
  }
  if (!isLong) return <div ref={placeholder} style={{ height }} />;
  return (
    <button type="button" className="quiet more" onClick={() => startTransition(() => setShown(true))}>
      Show this long diff of {count(length, 'line')}
    </button>
  );
}
