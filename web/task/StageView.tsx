import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Plan, Revision } from '../../contracts/content.ts';
import { latestWritten } from '../../contracts/events.ts';
import { revisionQuery } from '../data/queries.ts';
import { numberIn, useParameters } from '../hooks/address.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Log } from '../ui/Log.tsx';
import { Comparison } from './Comparison.tsx';
import { CodeView } from './code/CodeView.tsx';
import { PatchButtons } from './code/PatchButtons.tsx';
import { DecisionBar } from './DecisionBar.tsx';
import { FilesView } from './FilesView.tsx';
import { PlanView } from './plan/PlanView.tsx';
import { RevisionBar } from './RevisionBar.tsx';
import type { Standing } from './standing.ts';

export function StageView({ standing }: { standing: Standing }): ReactNode {
  return standing.head ? (
    <RevisionView standing={standing} number={standing.head.number} />
  ) : (
    <OwnVersion standing={standing} />
  );
}

function RevisionView({ standing, number }: { standing: Standing; number: number }): ReactNode {
  const query = useQuery(revisionQuery(standing.task.id, number));
  const asked = numberIn(useParameters(), 'from');
  const from = standing.revisions.find(
    (other) => other.number === asked && other.kind === standing.stage && asked !== number,
  )?.number;

  function content(revision: Revision): ReactNode {
    if (revision.kind === 'code')
      return <CodeView standing={standing} number={number} code={revision.code} from={from} />;
    if (from !== undefined) return <Comparison standing={standing} from={from} to={revision} />;
    if (revision.kind === 'files') return <FilesView standing={standing} original={revision.files} />;
    return revision.kind === 'plan' && <PlanView standing={standing} original={revision.plan} />;
  }

  return (
    <>
      <RevisionBar standing={standing} from={from} />
      <Loaded query={query}>{content}</Loaded>
    </>
  );
}

/** Where the model is stuck, a person can do the stage in its place. */
function OwnVersion({ standing }: { standing: Standing }): ReactNode {
  const { stage, task } = standing;
  const written = latestWritten(standing.events);
  const outline: Plan = {
    summary: task.title,
    steps: task.files.map(({ path }) => ({ path, action: 'modify', change: '' })),
    questions: [],
    split: [],
  };

  return (
    <>
      <h2 className="row wrap">
        <span className="grow">
          Or {stage === 'files' ? 'choose the files' : `write the ${stage}`} yourself
        </span>
        {stage === 'code' && <PatchButtons standing={standing} />}
      </h2>
      {stage === 'files' && <FilesView standing={standing} original={[]} />}
      {stage === 'plan' && <PlanView standing={standing} original={outline} />}
      {written && (
        <section className="card rows">
          <p className="row line">This much was written before the task blocked.</p>
          <Log hash={written.patch} label="The change so far" />
        </section>
      )}
      {stage === 'code' && <DecisionBar standing={standing} />}
    </>
  );
}
