import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useMemo } from 'react';
import type { Code } from '../../../contracts/content.ts';
import { explanationsIn } from '../../../contracts/inquiries.ts';
import { marksOf } from '../../../contracts/summary.ts';
import { diffQuery } from '../../data/queries.ts';
import { useStable } from '../../hooks/stable.ts';
import { numberIn, useParameters } from '../../hooks/url.ts';
import { Loaded } from '../../ui/Loaded.tsx';
import { Summary } from '../evidence/Summary.tsx';
import type { StageState } from '../stage-state.ts';
import { AttemptNotes } from './AttemptNotes.tsx';
import { Changes } from './Changes.tsx';
import { Checks } from './Checks.tsx';
import { CodeDecision } from './CodeDecision.tsx';
import { PatchButtons } from './PatchButtons.tsx';
import { PushDiff } from './PushDiff.tsx';

interface Props {
  state: StageState;
  number: number;
  code: Code;
  from: number | undefined;
  /** What follows the summary. */
  children: ReactNode;
}

export function CodeView({ state, number, code, from, children }: Props): ReactNode {
  const { task, events, canRevise } = state;
  const requested = numberIn(useParameters(), 'attempt');
  const attempt =
    requested !== code.chosenAttempt && code.attempts[(requested ?? 0) - 1] ? requested : undefined;
  const scope = useMemo(
    () => ({ taskId: task.id, revision: number, from, attempt, canComment: canRevise && !attempt }),
    [task.id, number, from, attempt, canRevise],
  );
  const diff = useQuery(diffQuery(task.id, { revision: number, from, attempt }));
  const other = code.attempts[(attempt ?? 0) - 1];
  const explanations = useStable(
    explanationsIn(events).filter(({ revision }) => revision === number && !attempt),
  );
  const marks = useMemo(() => (attempt ? [] : marksOf(code)), [attempt, code]);

  return (
    <>
      {other ? <AttemptNotes change={other.change} /> : <Summary code={code} />}
      {children}
      <Checks state={state} code={code} attempt={attempt} />
      {code.push && !attempt && <PushDiff taskId={task.id} revision={number} push={code.push} />}
      <Loaded query={diff}>
        {(files) => (
          <Changes
            key={`${from} ${attempt}`}
            files={files}
            scope={scope}
            marks={marks}
            explanations={explanations}
            outsidePlan={attempt ? [] : code.outsidePlan}
            lastDecision={events.findLast(({ type }) => type === 'revised' || type === 'approved')?.id}
            tools={<PatchButtons state={state} attempt={attempt} />}
          />
        )}
      </Loaded>
      {/* Allow approval only while the diff under review is displayed. */}
      <CodeDecision
        state={{ ...state, canApprove: state.canApprove && diff.isSuccess && !attempt }}
        code={code}
      />
    </>
  );
}
