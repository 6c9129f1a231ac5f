import { UnfoldVertical } from 'lucide-react';
import { type KeyboardEvent, type ReactElement, type ReactNode, useCallback, useMemo } from 'react';
import {
  type ChangeData,
  Decoration,
  Diff,
  type GutterOptions,
  getChangeKey,
  Hunk,
  type HunkData,
  type ViewType,
} from 'react-diff-view';
import { count } from '../../contracts/wording.ts';
import { isTyping } from '../hooks/shortcuts.ts';
import { type Gap, paired, placeOf } from './hunks.ts';
import { useTokens } from './use-tokens.ts';

const EXPAND_LINES = 40;
const ARROWS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

interface Props {
  path: string;
  hunks: HunkData[];
  layout: ViewType;
  /** Content to render below a line, by the line's key. */
  widgets?: Record<string, ReactNode>;
  selected?: ChangeData[];
  /** Makes the line numbers buttons, which are named by `lineAction`. */
  onLine?(change: ChangeData): void;
  lineAction?: string;
  /** Makes hidden lines expandable. `oldLength` is unknown until the file has been fetched. */
  context?: { oldLength: number | undefined; open(gap: Gap): void };
}

/** The table is a single tab stop. The arrow keys move between lines. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = ARROWS[event.key];
  if (!step || isTyping(event)) return;
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>('.line-number')];
  // The focus may be between two lines, on a comment.
  const lies = (where: number) => (button: HTMLElement) =>
    ((event.target as Node).compareDocumentPosition(button) & where) !== 0;
  const next =
    step > 0
      ? buttons.find(lies(Node.DOCUMENT_POSITION_FOLLOWING))
      : buttons.findLast(lies(Node.DOCUMENT_POSITION_PRECEDING));
  if (next) event.preventDefault();
  next?.focus();
}

export function DiffTable({
  path,
  hunks,
  layout,
  widgets,
  selected,
  onLine,
  lineAction,
  context,
}: Props): ReactNode {
  const tokens = useTokens(path, hunks);
  const laidOut = useMemo(() => (layout === 'split' ? hunks.map(paired) : hunks), [layout, hunks]);

  const renderGutter = useCallback(
    ({ change, side, renderDefault }: GutterOptions): ReactNode => {
      const place = placeOf(change);
      if (!onLine || side !== place.side) return <span className="line-label">{renderDefault()}</span>;
      const label = `${lineAction} ${side === 'old' ? 'removed ' : ''}line ${place.line}`;
      return (
        <button
          type="button"
          className="line-number"
          tabIndex={-1}
          aria-label={label}
          onClick={() => onLine(change)}
        >
          {place.line}
        </button>
      );
    },
    [onLine, lineAction],
  );

  function rows(): ReactElement[] {
    const ends = laidOut.map(({ oldStart, oldLines }) => oldStart + oldLines);
    const gapRow = (start: number, end: number | undefined): ReactElement[] =>
      context && start < (end ?? Number.POSITIVE_INFINITY)
        ? [<GapRow key={`gap${start}`} start={start} end={end} open={context.open} />]
        : [];
    // Git shows three lines after the last change, unless the file ends there.
    const mayHaveMore = laidOut
      .at(-1)
      ?.changes.slice(-3)
      .every(({ type }) => type === 'normal');
    return [
      ...laidOut.flatMap((hunk, index) => [
        ...gapRow(ends[index - 1] ?? 1, hunk.oldStart),
        <Hunk key={hunk.oldStart} hunk={hunk} />,
      ]),
      ...(mayHaveMore
        ? gapRow(ends.at(-1) ?? 1, context?.oldLength === undefined ? undefined : context.oldLength + 1)
        : []),
    ];
  }

  return (
    <fieldset
      className="diff-frame"
      aria-label={`Lines of ${path || 'the comparison'}`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and holds the focus for the arrow keys
      tabIndex={0}
      onKeyDown={moveFocus}
    >
      <Diff
        diffType="modify"
        viewType={layout}
        hunks={laidOut}
        tokens={tokens}
        widgets={widgets}
        selectedChanges={selected?.map(getChangeKey)}
        renderGutter={renderGutter}
        optimizeSelection
      >
        {rows}
      </Diff>
    </fieldset>
  );
}

function GapRow({
  start,
  end,
  open,
}: {
  start: number;
  end: number | undefined;
  open(gap: Gap): void;
}): ReactNode {
  const button = (label: string, gap: Gap): ReactNode => (
    <button
      type="button"
      className="link"
      onClick={({ currentTarget }) => {
        // Expanding the gap removes this button, so move the focus first.
        currentTarget.closest<HTMLElement>('.diff-frame')?.focus({ preventScroll: true });
        open(gap);
      }}
    >
      {label}
    </button>
  );
  const isLong = end === undefined || end - start > EXPAND_LINES * 1.5;

  return (
    <Decoration>
      <span className="gap">
        <UnfoldVertical />
        {isLong && start > 1 && button('Show more below', [start, start + EXPAND_LINES])}
        {isLong && end !== undefined && button('Show more above', [end - EXPAND_LINES, end])}
        {end !== undefined &&
          button(`Show ${isLong ? 'all ' : ''}${count(end - start, 'hidden line')}`, [start, end])}
      </span>
    </Decoration>
  );
}
