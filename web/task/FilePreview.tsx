import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useMemo, useRef } from 'react';
import { count } from '../../contracts/wording.ts';
import { fileQuery } from '../data/queries.ts';
import { DiffTable } from '../diff/DiffTable.tsx';
import { linesOf, plainHunk } from '../diff/hunks.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Path } from '../ui/Path.tsx';
import { FileImage } from './FileImage.tsx';

const PREVIEWED_LINES = 1_500;

interface Props {
  taskId: string;
  path: string;
  /** A plan, whose base is shown in place of the task's. */
  revision?: number;
  /** The first and the last line to mark. */
  line?: number;
  endLine?: number;
}

/** A file as it is on the base. */
export function FilePreview({ taskId, path, revision, line = 0, endLine = line }: Props): ReactNode {
  const query = useQuery(fileQuery(taskId, { path, revision }));
  const lines = useMemo(() => linesOf(query.data?.text ?? ''), [query.data]);
  const skipped = Math.max(0, Math.min(line - PREVIEWED_LINES / 2, lines.length - PREVIEWED_LINES));
  const hunks = useMemo(
    () => [plainHunk(lines.slice(skipped, skipped + PREVIEWED_LINES), skipped + 1)],
    [lines, skipped],
  );
  const marked = hunks[0]?.changes.filter(
    (_, index) => skipped + index + 1 >= line && skipped + index < endLine,
  );

  const frame = useRef<HTMLElement>(null);
  useEffect(() => {
    if (line > 0 && line <= lines.length)
      frame.current?.querySelector('.diff-code-selected')?.scrollIntoView({ block: 'center' });
  }, [line, lines]);

  const range = [skipped + 1, skipped + PREVIEWED_LINES].map((number) => number.toLocaleString('en-US'));
  return (
    <section ref={frame} className="card file preview" aria-label="Preview">
      <header className="row">
        <span className="grow">
          <Path path={path} />
        </span>
        {lines.length > 0 && (
          <small>
            {lines.length > PREVIEWED_LINES && `${range.join(' to ')} of `}
            {count(lines.length, 'line')}
          </small>
        )}
      </header>
      <Loaded query={query}>
        {({ text, size }) =>
          text ? (
            <DiffTable path={path} hunks={hunks} layout="unified" selected={marked} />
          ) : (
            <FileImage taskId={taskId} query={{ path, revision }} caption={count(size, 'byte')}>
              <p className="padded muted">
                {size === 0 ? 'The file is empty.' : `${count(size, 'byte')}, which cannot be shown as text.`}
              </p>
            </FileImage>
          )
        }
      </Loaded>
    </section>
  );
}
