import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Plan } from '../../../contracts/content.ts';
import { onlyPlans } from '../../../contracts/task.ts';
import { revisionQuery } from '../../data/queries.ts';
import { Markdown } from '../../ui/Markdown.tsx';
import { Path } from '../../ui/Path.tsx';
import { DecisionBar } from '../DecisionBar.tsx';
import { useAnswers, useEdited } from '../drafts.ts';
import { pendingFilesOf, type StageState } from '../stage-state.ts';
import { CauseView } from './CauseView.tsx';
import { EditableText } from './EditableText.tsx';
import { Items } from './Items.tsx';
import { Lessons } from './Lessons.tsx';
import { Parts } from './Parts.tsx';
import { PendingFiles } from './PendingFiles.tsx';
import { Steps } from './Steps.tsx';

const UNDERSTANDING_LABELS = { issue: 'The issue', current: 'Today', intended: 'Intended' };

export function PlanView({ state, original }: { state: StageState; original: Plan }): ReactNode {
  const [plan, set] = useEdited(state, original);
  const { understanding, summary, answer, cause, steps, criteria, assumptions, notes, questions, split } =
    plan;
  const isAnswer = answer !== undefined;
  const isOverall = onlyPlans(state.task);
  const summaryLabel = isAnswer ? 'Summary' : 'Approach';
  const change = state.canEdit ? (changes: Partial<Plan>) => set({ ...plan, ...changes }) : undefined;

  return (
    <>
      <dl className="card rows reading">
        {understanding &&
          (Object.keys(UNDERSTANDING_LABELS) as (keyof typeof UNDERSTANDING_LABELS)[]).map((part) => (
            <Row key={part} term={UNDERSTANDING_LABELS[part]}>
              <EditableText
                label={UNDERSTANDING_LABELS[part]}
                text={understanding[part]}
                onChange={change && ((text) => change({ understanding: { ...understanding, [part]: text } }))}
              />
            </Row>
          ))}
        <Row term={summaryLabel}>
          <EditableText
            label={summaryLabel}
            text={summary}
            onChange={change && ((text) => change({ summary: text }))}
          />
        </Row>
        {!pendingFilesOf(state) && <Consulted state={state} />}
      </dl>
      <PendingFiles state={state} />

      {isAnswer && (
        <section className="stack tight" aria-label="Answer">
          <h2>Answer</h2>
          <div className="card plan-step">
            <EditableText
              label="Answer"
              text={answer}
              onChange={change && ((text) => change({ answer: text }))}
            />
          </div>
        </section>
      )}
      {cause && (
        <CauseView
          taskId={state.task.id}
          revision={state.head?.number}
          cause={cause}
          onChange={change && ((next) => change({ cause: next }))}
        />
      )}
      <Questions state={state} asked={questions} />
      {!isAnswer && (isOverall || split.length > 0) && (
        <Parts task={state.task} plan={plan} onChange={change} />
      )}

      {!isAnswer && !isOverall && (
        <Steps
          taskId={state.task.id}
          steps={steps}
          onChange={change && ((next) => change({ steps: next }))}
        />
      )}
      {(!(isAnswer || isOverall) || !!criteria?.length) && (
        <Items
          title="Acceptance criteria"
          noun="Criterion"
          items={criteria}
          onChange={change && ((next) => change({ criteria: next }))}
        />
      )}
      <Items
        title="Assumptions"
        noun="Assumption"
        items={assumptions}
        onChange={change && ((next) => change({ assumptions: next }))}
      />
      <Lessons plan={plan} />
      {notes !== undefined && (
        <section className="stack tight" aria-label="Notes for the coder">
          <h2>Notes for the coder</h2>
          <div className="card plan-step">
            <EditableText
              label="Notes"
              text={notes}
              onChange={change && ((text) => change({ notes: text }))}
            />
          </div>
        </section>
      )}
      {change && !state.task.branch && (
        <p>
          <button
            type="button"
            className="link"
            onClick={() =>
              change(
                isAnswer
                  ? { answer: undefined, steps: original.steps }
                  : { answer: original.answer ?? '', steps: [] },
              )
            }
          >
            {isAnswer ? 'Plan a change instead' : 'Answer instead, with no change'}
          </button>
        </p>
      )}
      <DecisionBar state={state} />
    </>
  );
}

function Row({ term, children }: { term: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <dt>{term}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/** The file list that this plan was based on. For a superseded plan, it may not be the current list. */
function Consulted({ state: { task, revisions, head } }: { state: StageState }): ReactNode {
  const list = revisions.findLast(
    ({ kind, number }) => kind === 'files' && number < (head?.number ?? Number.POSITIVE_INFINITY),
  );
  const { data } = useQuery({ ...revisionQuery(task.id, list?.number ?? 0), enabled: list !== undefined });
  if (data?.kind !== 'files' || data.files.length === 0) return null;

  return (
    <Row term="Files consulted">
      <ul className="row wrap">
        {data.files.map(({ path, reason }) => (
          <li key={path} className="chip" title={reason}>
            <Path path={path} />
          </li>
        ))}
      </ul>
    </Row>
  );
}

function Questions({ state, asked }: { state: StageState; asked: string[] }): ReactNode {
  const [answers, setAnswers] = useAnswers(state.task.id);
  const answerTo = (question: string): string =>
    (Object.hasOwn(answers, question) && answers[question]) || '';
  // Answers to an earlier plan's questions are sent too, so keep them visible.
  const questions = [...new Set([...asked, ...Object.keys(answers).filter(answerTo)])];
  if (questions.length === 0) return null;

  return (
    <section className="stack tight">
      <h2>Questions for you</h2>
      <ul className="card rows questions">
        {questions.map((question) => (
          <li key={question} className="padded stack tight">
            <Markdown text={question} />
            {!asked.includes(question) && (
              <small>Another revision asked this. Clear your answer to drop it.</small>
            )}
            {(state.canRevise || answerTo(question)) && (
              <textarea
                rows={1}
                aria-label={`Answer: ${question}`}
                placeholder="Your answer is sent with your decision"
                value={answerTo(question)}
                onChange={({ target }) => setAnswers({ ...answers, [question]: target.value })}
              />
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}
