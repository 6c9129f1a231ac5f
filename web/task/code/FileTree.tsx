import { Check, FileDiff as FileIcon, FileMinus, FilePlus, Folder, MessageSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FileDiff } from '../../../contracts/review.ts';
import { withVisibleControls } from '../../ui/text.ts';
import { Counts } from './Counts.tsx';

const ICONS = { create: FilePlus, delete: FileMinus, rename: FileIcon, modify: FileIcon };

interface Props {
  files: FileDiff[];
  current: string | null;
  isViewed(file: FileDiff): boolean;
  hasOpenComments(file: FileDiff): boolean;
  onChoose(file: FileDiff): void;
}

export function FileTree(props: Props): ReactNode {
  return (
    <nav className="file-tree" aria-label="Changed files">
      <Branch {...props} folder="" />
    </nav>
  );
}

/** The longest folder that all the files lie in, so that a chain of single folders takes one row. */
function sharedFolder(files: FileDiff[]): string {
  let folder = files[0]?.path ?? '';
  do folder = folder.replace(/[^/]*\/?$/, '');
  while (!files.every(({ path }) => path.startsWith(folder)));
  return folder;
}

function Branch({ folder, ...props }: Props & { folder: string }): ReactNode {
  const entries = new Map<string, FileDiff[]>();
  for (const file of props.files) {
    const name = /^[^/]*\/?/.exec(file.path.slice(folder.length))?.[0] ?? '';
    entries.set(name, [...(entries.get(name) ?? []), file]);
  }

  return (
    <ul>
      {[...entries].map(([name, files]) => (
        <li key={name}>
          {name.endsWith('/') ? (
            <>
              <span className="entry muted">
                <Folder />
                <span className="one-line">
                  {withVisibleControls(sharedFolder(files).slice(folder.length, -1))}
                </span>
              </span>
              <Branch {...props} files={files} folder={sharedFolder(files)} />
            </>
          ) : (
            <Leaf {...props} name={name} file={files.at(-1) as FileDiff} />
          )}
        </li>
      ))}
    </ul>
  );
}

function Leaf({
  name,
  file,
  current,
  isViewed,
  hasOpenComments,
  onChoose,
}: Props & { name: string; file: FileDiff }): ReactNode {
  const Icon = ICONS[file.action];
  return (
    <button
      type="button"
      className="bare entry"
      title={file.path}
      aria-current={file.path === current}
      onClick={() => onChoose(file)}
    >
      {isViewed(file) ? <Check className="success" aria-label="Viewed:" /> : <Icon className="muted" />}
      <span className="one-line grow">{withVisibleControls(name)}</span>
      {hasOpenComments(file) && <MessageSquare className="info" aria-label="Has open comments" />}
      <Counts {...file} />
    </button>
  );
}
