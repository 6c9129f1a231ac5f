import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { taskPath, withQuery } from '../../data/client.ts';
import { Path } from '../../ui/Path.tsx';
import { withVisibleControls } from '../../ui/text.ts';
import { pendingFilesOf, type StageState } from '../stage-state.ts';

/** The files that an approval of this plan stands for too. Every view of the plan that can be approved has them. */
export function PendingFiles({ state }: { state: StageState }): ReactNode {
  const { task, canEdit } = state;
  const revision = pendingFilesOf(state);
  if (!revision) return null;
  const linkTo = (file?: string): string => withQuery(taskPath(task.id), { revision, file });

  return (
    <section className="stack tight" aria-label="Files to approve">
      <div className="row wrap">
        <h2>Files</h2>
        <small className="grow">Revision {revision}, to be approved with this plan</small>
        {canEdit && <Link href={linkTo()}>Change the files</Link>}
      </div>
      <ul className="card rows">
        {task.files.map(({ path, reason, symbols = [] }) => (
          <li key={path}>
            <Link href={linkTo(path)} className="pending-file">
              <Path path={path} />
              <small>{withVisibleControls(reason || 'Added by a reviewer')}</small>
              {symbols.length > 0 && (
                <small className="mono">{withVisibleControls(symbols.join(', '))}</small>
              )}
            </Link>
          </li>
        ))}
        {task.files.length === 0 && <li className="padded muted">No file was chosen.</li>}
      </ul>
    </section>
  );
}
