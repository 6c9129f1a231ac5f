import { ChevronRight, CircleCheck, CircleMinus, CircleX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Check, type Code, verdictOf } from '../../../contracts/content.ts';
import { useCommander } from '../../data/commands.ts';
import { setParameters } from '../../hooks/address.ts';
import { Log } from '../../ui/Log.tsx';
import { CommandState } from '../CommandForm.tsx';
import type { Standing } from '../standing.ts';

const LOOKS = {
  passed: [CircleCheck, 'success'],
  failed: [CircleX, 'danger'],
  skipped: [CircleMinus, 'warning'],
} as const;

export function CheckMark({ status }: Pick<Check, 'status'>): ReactNode {
  const [Icon, tone] = LOOKS[status];
  return <Icon className={tone} aria-label={status} />;
}

function worstOf(checks: Check[]): Check['status'] {
  return (
    (['failed', 'skipped'] as const).find((worst) => checks.some(({ status }) => status === worst)) ??
    'passed'
  );
}

interface Props {
  standing: Standing;
  code: Code;
  /** An attempt other than the chosen one, while it is being looked at. */
  attempt: number | undefined;
}

export function Checks({ standing: { task, canEdit }, code, attempt }: Props): ReactNode {
  const commander = useCommander(task.id);
  const { attempts, chosenAttempt } = code;
  const shown = attempt ?? chosenAttempt;
  const checks = attempts[shown - 1]?.checks ?? code.checks;
  const [isUnfolded, setUnfolded] = useState(false);
  const allPass = worstOf(checks) === 'passed';
  const edit = attempt ? { candidate: attempt } : { checks: checks.map(({ name }) => name) };

  return (
    <section className="card rows checks" aria-label="Checks">
      <div className="row wrap line">
        <CheckMark status={worstOf(checks)} />
        <strong className="grow">
          {attempt ? `Attempt ${attempt} is not the one under review.` : verdictOf(code)}
        </strong>
        {attempts.length > 1 && (
          <fieldset className="segments" aria-label="Attempts">
            {attempts.map(({ change, checks: results }, index) => (
              <button
                key={change}
                type="button"
                aria-pressed={index + 1 === shown}
                onClick={() =>
                  setParameters({ attempt: index + 1 === chosenAttempt ? undefined : index + 1 })
                }
              >
                <CheckMark status={worstOf(results)} /> Attempt {index + 1}
              </button>
            ))}
          </fieldset>
        )}
        {canEdit && (
          <button
            type="button"
            className="small"
            disabled={commander.isPending}
            onClick={() => commander.send('edit', { revision: task.revision, ...edit })}
          >
            {attempt ? 'Take this attempt' : 'Run again'}
          </button>
        )}
        {allPass && (
          <Disclosure
            name="Details"
            label="Details of the checks"
            isOpen={isUnfolded}
            onChange={setUnfolded}
          />
        )}
      </div>
      <CommandState commander={commander} />
      {(isUnfolded || !allPass) &&
        checks.map((check) => <CheckRow key={`${shown} ${check.name}`} check={check} />)}
    </section>
  );
}

function CheckRow({ check: { name, status, summary, command, log } }: { check: Check }): ReactNode {
  const [isOpen, setOpen] = useState(status === 'failed');
  return (
    <div>
      <div className="row wrap line">
        <CheckMark status={status} />
        <span>{name}</span>
        {command && <code>{command}</code>}
        <small className="grow">{summary}</small>
        {log && <Disclosure name="Log" label={`Log of ${name}`} isOpen={isOpen} onChange={setOpen} />}
      </div>
      {log && isOpen && <Log hash={log} label={`Output of ${name}`} />}
    </div>
  );
}

function Disclosure(props: {
  name: string;
  label: string;
  isOpen: boolean;
  onChange(isOpen: boolean): void;
}): ReactNode {
  const { name, label, isOpen, onChange } = props;
  return (
    <button
      type="button"
      className="small quiet disclosure"
      aria-label={label}
      aria-expanded={isOpen}
      onClick={() => onChange(!isOpen)}
    >
      {name} <ChevronRight />
    </button>
  );
}
