import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Plan, Revision } from '../../contracts/content.ts';
import { latestWritten, warningsAt } from '../../contracts/events.ts';
import { explanationsIn } from '../../contracts/inquiries.ts';
import { revisionQuery } from '../data/queries.ts';
import { numberIn, useParameters } from '../hooks/url.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Log } from '../ui/Log.tsx';
import { Notice } from '../ui/Notice.tsx';
import { withVisibleControls } from '../ui/text.ts';
import { Comparison } from './Comparison.tsx';
import { CodeView } from './code/CodeView.tsx';
import { PatchButtons } from './code/PatchButtons.tsx';
import { DecisionBar } from './DecisionBar.tsx';
import { Explanations } from './evidence/Explanations.tsx';
import { FilesView } from './FilesView.tsx';
import { PendingFiles } from './plan/PendingFiles.tsx';
import { PlanView } from './plan/PlanView.tsx';
import { RevisionBar } from './RevisionBar.tsx';
import type { StageState } from './stage-state.ts';

export function StageView({ state }: { state: StageState }): ReactNode {
  return state.head ? (
    <RevisionView state={state} number={state.head.number} />
  ) : (
    <ManualStage state={state} />
  );
}

function RevisionView({ state, number }: { state: StageState; number: number }): ReactNode {
  const query = useQuery(revisionQuery(state.task.id, number));
  const requested = numberIn(useParameters(), 'from');
  const from = state.revisions.find(
    (other) => other.number === requested && other.kind === state.stage && requested !== number,
  )?.number;

  const isInDiff = (path: string | undefined): boolean =>
    query.data?.kind === 'code' && query.data.code.files.some((file) => file.path === path);

  const explanations = (
    <Explanations
      explanations={explanationsIn(state.events).filter(
        ({ revision, path }) => revision === number && !isInDiff(path),
      )}
    />
  );

  function content(revision: Revision): ReactNode {
    if (revision.kind === 'code')
      return (
        <CodeView state={state} number={number} code={revision.code} from={from}>
          {explanations}
        </CodeView>
      );
    if (from !== undefined)
      return (
        <>
          <PendingFiles state={state} />
          <Comparison state={state} from={from} to={revision} />
        </>
      );
    if (revision.kind === 'files') return <FilesView state={state} original={revision.files} />;
    return revision.kind === 'plan' && <PlanView state={state} original={revision.plan} />;
  }

  return (
    <>
      <RevisionBar state={state} from={from} />
      {warningsAt(state.events, number).map((text) => (
        <Notice key={text} tone="warning">
          {withVisibleControls(text)}
        </Notice>
      ))}
      {state.stage !== 'code' && explanations}
      <Loaded query={query}>{content}</Loaded>
    </>
  );
}

/** Lets the user complete a stage manually when the model is blocked. */
function ManualStage({ state }: { state: StageState }): ReactNode {
  const { stage, task } = state;
  const work = stage === 'files' ? 'choose the files' : `write the ${stage}`;
  const written = latestWritten(state.events);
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
          {task.blocked ? `Or ${work} yourself` : `Your own version of the ${stage}`}
        </span>
        {stage === 'code' && <PatchButtons state={state} />}
      </h2>
      {stage === 'files' && <FilesView state={state} original={[]} />}
      {stage === 'plan' && <PlanView state={state} original={outline} />}
      {written && stage === task.stage && (
        <section className="card rows">
          <p className="row line">These changes were made before the task was blocked.</p>
          <Log hash={written.patch} label="The change so far" />
        </section>
      )}
      {stage === 'code' && <DecisionBar state={state} />}
    </>
  );
}
