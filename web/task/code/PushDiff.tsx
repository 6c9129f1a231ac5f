import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Push } from '../../../contracts/content.ts';
import { diffstat } from '../../../contracts/wording.ts';
import { diffQuery } from '../../data/queries.ts';
import { DiffTable } from '../../diff/DiffTable.tsx';
import { toViewHunks } from '../../diff/hunks.ts';
import { Loaded } from '../../ui/Loaded.tsx';
import { Path } from '../../ui/Path.tsx';
import { Counts } from './Counts.tsx';

interface Props {
  taskId: string;
  revision: number;
  push: Push;
}

/** What a further revision does to the pull request's branch, which holds other people's commits too. */
export function PushDiff({ taskId, revision, push }: Props): ReactNode {
  return (
    <section className="stack tight" aria-label="What approving pushes">
      <h3>What approving pushes to the branch: {diffstat(push.files)}</h3>
      <Loaded query={useQuery(diffQuery(taskId, { revision, against: 'branch' }))}>
        {(files) =>
          files.map((file) => (
            <div key={file.path} className="card file">
              <header className="row">
                <span className="row wrap grow">
                  <Path path={file.path} />
                  {file.action !== 'modify' && (
                    <span className={`badge action ${file.action}`}>{file.action}</span>
                  )}
                  {file.binary && <span className="badge">binary</span>}
                </span>
                <Counts {...file} />
              </header>
              <DiffTable path={file.path} hunks={toViewHunks(file.hunks)} layout="unified" />
            </div>
          ))
        }
      </Loaded>
      <h3>The whole pull request</h3>
    </section>
  );
}
