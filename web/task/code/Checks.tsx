import { type ReactNode, useState } from 'react';
import { type Code, verdictOf } from '../../../contracts/content.ts';
import { count, describeAttempt } from '../../../contracts/wording.ts';
import { useCommandSender } from '../../data/commands.ts';
import { setParameters } from '../../hooks/url.ts';
import { Disclosure } from '../../ui/Disclosure.tsx';
import { CommandState } from '../CommandForm.tsx';
import type { StageState } from '../stage-state.ts';
import { CheckMark, CheckRow, worstOf } from './CheckRow.tsx';
import { ChooseChecks } from './ChooseChecks.tsx';
import { ReproductionRow } from './Reproduction.tsx';

interface Props {
  state: StageState;
  code: Code;
  /** The attempt being viewed, unless it is the chosen one. */
  attempt: number | undefined;
}

export function Checks({ state: { task, canEdit }, code, attempt }: Props): ReactNode {
  const sender = useCommandSender(task.id);
  const [isUnfolded, setUnfolded] = useState(false);
  const [isChoosing, setChoosing] = useState(false);
  const other = code.attempts[(attempt ?? 0) - 1];
  const { checks, reproduction } = other ?? code;
  const noun = code.attempts.some(({ votes }) => votes) ? 'Candidate' : 'Attempt';
  const allPass = worstOf(checks) === 'passed' && !checks.some(({ preexisting }) => preexisting?.length);
  const chosen = checks.filter(({ turnedOff }) => !turnedOff).map(({ name }) => name);

  const send = (edit: { candidate: number } | { checks: string[] }): void =>
    void sender.send('edit', { revision: task.revision, ...edit });
  const button = (label: string, onClick: () => void): ReactNode => (
    <button type="button" className="small" disabled={sender.isPending} onClick={onClick}>
      {label}
    </button>
  );

  return (
    <section className="card rows checks" aria-label="Checks">
      <div className="row wrap line">
        <CheckMark status={worstOf(checks)} />
        <strong className="grow">
          {other
            ? `${noun} ${attempt} is not the one under review: it ${describeAttempt({ ...other, votes: undefined })}.`
            : verdictOf(code)}
        </strong>
        {code.attempts.length > 1 && (
          <Attempts code={code} noun={noun} shown={attempt ?? code.chosenAttempt} />
        )}
        {canEdit && attempt && button(`Use this ${noun.toLowerCase()}`, () => send({ candidate: attempt }))}
        {canEdit && !attempt && button('Run again', () => send({ checks: chosen }))}
        {canEdit && !attempt && checks.length > 1 && button('Choose…', () => setChoosing(true))}
        {allPass && (
          <Disclosure
            name="Details"
            label="Details of the checks"
            isOpen={isUnfolded}
            onChange={setUnfolded}
          />
        )}
      </div>
      <CommandState sender={sender} />
      {(isUnfolded || !allPass) &&
        checks.map((check) => <CheckRow key={`${attempt} ${check.name}`} check={check} />)}
      {reproduction && <ReproductionRow key={attempt} reproduction={reproduction} />}
      {isChoosing && (
        <ChooseChecks
          checks={checks}
          onRun={(names) => send({ checks: names })}
          onClose={() => setChoosing(false)}
        />
      )}
    </section>
  );
}

function Attempts({ code, noun, shown }: { code: Code; noun: string; shown: number }): ReactNode {
  const numbered = code.attempts.map((attempt, index) => ({ ...attempt, number: index + 1 }));
  return (
    <fieldset className="segments" aria-label={`${noun}s`}>
      {numbered.map(({ number, ...attempt }) => (
        <button
          key={number}
          type="button"
          title={describeAttempt(attempt)}
          aria-pressed={number === shown}
          onClick={() => setParameters({ attempt: number === code.chosenAttempt ? undefined : number })}
        >
          <CheckMark status={worstOf(attempt.checks)} /> {noun} {number}
          {attempt.votes && <small>{count(attempt.votes, 'vote')}</small>}
        </button>
      ))}
    </fieldset>
  );
}
