import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { LIMITS } from '../../contracts/limits.ts';
import {
  AGREEMENT,
  isAnswered,
  QUESTION_NAMES,
  QUESTIONS,
  STATEMENT_NAMES,
  STATEMENTS,
  type Survey,
  type SurveyState,
} from '../../contracts/survey.ts';
import { get, post, taskPath } from '../data/client.ts';
import { queryClient } from '../data/queries.ts';
import { clearSent, sentWhole } from '../drafts/sent.ts';
import { useStored } from '../hooks/stored.ts';
import { confirmLoss } from '../ui/ask.tsx';
import { TextArea } from '../ui/Field.tsx';
import { Failure, Notice } from '../ui/Notice.tsx';

const BLANK: Survey = { ratings: {}, answers: {} };

export function SurveyCard({ taskId }: { taskId: string }): ReactNode {
  const path = taskPath(taskId, '/survey');
  const queryKey = ['survey', taskId];
  const state = useQuery({ queryKey, queryFn: () => get<SurveyState>(path) }).data;
  const key = `survey:${taskId}`;
  const [isOpen, setOpen] = useState(false);
  const [isOptedOut, setOptedOut] = useStored('no-surveys', false);
  const [survey, setSurvey] = useStored(key, BLANK);
  const sending = useMutation({
    mutationFn: (sent: Survey) => post<SurveyState>(path, sent),
    onMutate: () => sentWhole(key),
    onSuccess(latest, _survey, sent) {
      queryClient.setQueryData(queryKey, latest);
      clearSent([sent]);
    },
  });

  async function unlessAnswersAreKept(drop: () => void): Promise<void> {
    if (
      !isAnswered(survey) ||
      (await confirmLoss('Drop your answers?', 'They have not been sent.', 'Drop them'))
    )
      drop();
  }

  if (sending.data?.status === 'answered')
    return <Notice tone="success">Thank you. Your answers are part of Insights now.</Notice>;
  if (state?.status !== 'open' || isOptedOut) return null;
  return (
    <form
      className="card padded stack"
      aria-label="Survey"
      onSubmit={(event) => {
        event.preventDefault();
        sending.mutate(survey);
      }}
    >
      <div>
        <h2>How did it go?</h2>
        <small>
          Eight ratings and three questions, all optional. Your team sees them with this task, and without
          your name.
        </small>
      </div>
      {isOpen && (
        <fieldset className="stack" disabled={sending.isPending}>
          <Questions survey={survey} onChange={setSurvey} />
        </fieldset>
      )}
      <Failure error={sending.error} />
      <div className="row wrap">
        {isOpen ? (
          <button
            key="send"
            type="submit"
            className="primary"
            disabled={!isAnswered(survey) || sending.isPending}
          >
            Send
          </button>
        ) : (
          <button key="open" type="button" onClick={() => setOpen(true)}>
            Answer
          </button>
        )}
        <button
          type="button"
          className="quiet"
          onClick={() => unlessAnswersAreKept(() => sending.mutate(BLANK))}
        >
          Dismiss
        </button>
        <button type="button" className="quiet" onClick={() => unlessAnswersAreKept(() => setOptedOut(true))}>
          Never ask
        </button>
      </div>
    </form>
  );
}

function Questions({ survey, onChange }: { survey: Survey; onChange(survey: Survey): void }): ReactNode {
  const { ratings, answers } = survey;
  return (
    <>
      {STATEMENT_NAMES.map((name) => (
        <fieldset key={name} className="field">
          <legend>{STATEMENTS[name]}</legend>
          <div className="scale">
            {AGREEMENT.map((label, index) => (
              <label key={label} className="check">
                <input
                  type="radio"
                  name={name}
                  checked={ratings[name] === index + 1}
                  onChange={() => onChange({ answers, ratings: { ...ratings, [name]: index + 1 } })}
                />
                {label}
              </label>
            ))}
          </div>
        </fieldset>
      ))}
      {QUESTION_NAMES.map((name) => (
        <TextArea
          key={name}
          label={QUESTIONS[name]}
          maxLength={LIMITS.commentText}
          value={answers[name] ?? ''}
          onChange={(text) => onChange({ ratings, answers: { ...answers, [name]: text } })}
        />
      ))}
    </>
  );
}
