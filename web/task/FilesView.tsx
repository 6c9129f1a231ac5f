import { X } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { flushSync } from 'react-dom';
import type { ChosenFile } from '../../contracts/content.ts';
import { setParameters, useParameters } from '../hooks/url.ts';
import { Path } from '../ui/Path.tsx';
import { keepInView } from '../ui/scroll.ts';
import { withVisibleControls } from '../ui/text.ts';
import { DecisionBar } from './DecisionBar.tsx';
import { useEdited } from './drafts.ts';
import { FilePreview } from './FilePreview.tsx';
import { PathSearch } from './PathSearch.tsx';
import type { StageState } from './stage-state.ts';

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

  function preview(path: string): void {
    flushSync(() => setParameters({ file: path }));
    // On a narrow screen it is below the list.
    const frame = column.current?.nextElementSibling;
    if (frame && frame.getBoundingClientRect().left === column.current?.getBoundingClientRect().left)
      keepInView(frame, 'start');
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
                  onClick={() => preview(path)}
                >
                  <Path path={path} />
                  <small>{withVisibleControls(reason || 'Added by you')}</small>
                  {symbols.length > 0 && (
                    <small className="mono">{withVisibleControls(symbols.join(', '))}</small>
                  )}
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
        {previewed && <FilePreview key={previewed} taskId={task.id} path={previewed} />}
      </div>
      <DecisionBar state={state} />
    </>
  );
}
