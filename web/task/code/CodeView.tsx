import { useQuery } from '@tanstack/react-query';
import { Sparkles } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { Code } from '../../../contracts/content.ts';
import { diffQuery } from '../../data/queries.ts';
import { numberIn, useParameters } from '../../hooks/url.ts';
import { Loaded } from '../../ui/Loaded.tsx';
import { Markdown } from '../../ui/Markdown.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { withVisibleControls } from '../../ui/text.ts';
import type { StageState } from '../stage-state.ts';
import { Changes } from './Changes.tsx';
import { Checks } from './Checks.tsx';
import { CodeDecision } from './CodeDecision.tsx';
import { PatchButtons } from './PatchButtons.tsx';
import { PushDiff } from './PushDiff.tsx';

const LISTED_PATHS = 6;

interface Props {
  state: StageState;
  number: number;
  code: Code;
  from: number | undefined;
}

export function CodeView({ state, number, code, from }: Props): ReactNode {
  const { task, events, canRevise } = state;
  const requested = numberIn(useParameters(), 'attempt');
  const attempt =
    requested !== code.chosenAttempt && code.attempts[(requested ?? 0) - 1] ? requested : undefined;
  const scope = useMemo(
    () => ({ taskId: task.id, revision: number, from, attempt, canComment: canRevise && !attempt }),
    [task.id, number, from, attempt, canRevise],
  );
  const diff = useQuery(diffQuery(task.id, { revision: number, from, attempt }));
  const list = (paths: string[]): string =>
    withVisibleControls(paths.slice(0, LISTED_PATHS).join(', ')) +
    (paths.length > LISTED_PATHS ? ` and ${paths.length - LISTED_PATHS} more` : '');

  return (
    <>
      {code.notes && (
        <section className="row top account" aria-label="What the model says">
          <Sparkles className="info" />
          <Markdown text={code.notes} />
        </section>
      )}
      {code.outsidePlan.length + code.untouched.length > 0 && (
        <Notice tone="warning">
          {code.outsidePlan.length > 0 && (
            <p>
              <strong>Changed outside the plan:</strong> {list(code.outsidePlan)}
            </p>
          )}
          {code.untouched.length > 0 && (
            <p>
              <strong>In the plan, and not changed:</strong> {list(code.untouched)}
            </p>
          )}
        </Notice>
      )}
      <Checks state={state} code={code} attempt={attempt} />
      {code.push && !attempt && <PushDiff taskId={task.id} revision={number} push={code.push} />}
      <Loaded query={diff}>
        {(files) => (
          <Changes
            key={`${from} ${attempt}`}
            files={files}
            scope={scope}
            outsidePlan={code.outsidePlan}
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
