import { useQuery } from '@tanstack/react-query';
import { X } from 'lucide-react';
import { type ReactNode, useMemo, useRef } from 'react';
import type { ChosenFile } from '../../contracts/content.ts';
import { count } from '../../contracts/wording.ts';
import { fileQuery } from '../data/queries.ts';
import { DiffTable } from '../diff/DiffTable.tsx';
import { linesOf, plainHunk } from '../diff/hunks.ts';
import { setParameters, useParameters } from '../hooks/url.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Path } from '../ui/Path.tsx';
import { DecisionBar } from './DecisionBar.tsx';
import { useEdited } from './drafts.ts';
import { PathSearch } from './PathSearch.tsx';
import type { StageState } from './stage-state.ts';

const PREVIEWED_LINES = 1_500;

export function FilesView({ state, original }: { state: StageState; original: ChosenFile[] }): ReactNode {
  const { task, canEdit } = state;
  const [files, set] = useEdited(state, original);
  const paths = files.map(({ path }) => path);
  const requested = useParameters().get('file');
  const previewed = paths.find((path) => path === requested) ?? paths[0];

  const column = useRef<HTMLDivElement>(null);
  function remove(path: string): void {
    set(files.filter((file) => file.path !== path));
    column.current?.querySelector('ul')?.focus();
  }

  function add(path: string): void {
    set([...files, original.find((file) => file.path === path) ?? { path, reason: '' }]);
    setParameters({ file: path });
  }

  return (
    <>
      <div className="files">
        <div ref={column} className="stack">
          <ul className="card rows" aria-label="Files" tabIndex={-1}>
            {files.map(({ path, reason, symbols = [] }) => (
              <li key={path} className="file-choice" data-selected={path === previewed}>
                <button
                  type="button"
                  className="bare grow"
                  aria-pressed={path === previewed}
                  onClick={() => setParameters({ file: path })}
                >
                  <Path path={path} />
                  <small>{reason || 'Added by you'}</small>
                  {symbols.length > 0 && <small className="mono">{symbols.join(', ')}</small>}
                </button>
                {canEdit && (
                  <button
                    type="button"
                    className="icon"
                    title={`Remove ${path}`}
                    onClick={() => remove(path)}
                  >
                    <X />
                  </button>
                )}
              </li>
            ))}
            {files.length === 0 && (
              <li className="padded muted">No file is chosen. The plan may still create new ones.</li>
            )}
          </ul>
          {canEdit && <PathSearch taskId={task.id} label="Add a file" taken={paths} onChoose={add} />}
        </div>
        {previewed && <Preview key={previewed} taskId={task.id} path={previewed} />}
      </div>
      <DecisionBar state={state} />
    </>
  );
}

function Preview({ taskId, path }: { taskId: string; path: string }): ReactNode {
  const query = useQuery(fileQuery(taskId, { path }));
  const lines = useMemo(() => linesOf(query.data?.text ?? ''), [query.data]);
  const hunks = useMemo(() => [plainHunk(lines.slice(0, PREVIEWED_LINES))], [lines]);

  return (
    <section className="card file preview" aria-label="Preview">
      <header className="row">
        <span className="grow">
          <Path path={path} />
        </span>
        {lines.length > 0 && (
          <small>
            {lines.length > PREVIEWED_LINES && `First ${PREVIEWED_LINES.toLocaleString('en-US')} of `}
            {count(lines.length, 'line')}
          </small>
        )}
      </header>
      <Loaded query={query}>
        {({ text, size }) =>
          text ? (
            <DiffTable path={path} hunks={hunks} layout="unified" />
          ) : (
            <p className="padded muted">
              {size === 0 ? 'The file is empty.' : `${count(size, 'byte')}, which cannot be shown as text.`}
            </p>
          )
        }
      </Loaded>
    </section>
  );
}
