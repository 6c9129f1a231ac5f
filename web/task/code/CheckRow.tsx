import { CircleCheck, CircleMinus, CircleX } from 'lucide-react';
import { Children, createElement, type ReactNode, useState } from 'react';
import type { Check, Finding } from '../../../contracts/content.ts';
import { describeFinding, describeResult, placeOf } from '../../../contracts/wording.ts';
import { Disclosure } from '../../ui/Disclosure.tsx';
import { Log } from '../../ui/Log.tsx';
import { withVisibleControls } from '../../ui/text.ts';

const SHOWN_OLD = 5;

const ICONS = {
  passed: [CircleCheck, 'success'],
  failed: [CircleX, 'danger'],
  skipped: [CircleMinus, 'warning'],
} as const;

export function CheckMark({ status }: Pick<Check, 'status'>): ReactNode {
  const [Icon, tone] = ICONS[status];
  return <Icon className={tone} aria-label={status} />;
}

export function worstOf(checks: Check[]): Check['status'] {
  return (
    (['failed', 'skipped'] as const).find((worst) => checks.some(({ status }) => status === worst)) ??
    'passed'
  );
}

export function CheckRow({ check }: { check: Check }): ReactNode {
  const { name, status, command, log, findings, preexisting = [] } = check;
  const [isOpen, setOpen] = useState(status === 'failed' && findings.length === 0);
  const [showsAllOld, setShowsAllOld] = useState(false);
  return (
    <div>
      <div className="row wrap line">
        <CheckMark status={status} />
        <span>{withVisibleControls(name)}</span>
        {command && <code>{withVisibleControls(command)}</code>}
        <small className="grow">
          <WithCode text={withVisibleControls(describeResult(check))} />
        </small>
        {log && <Disclosure name="Log" label={`Log of ${name}`} isOpen={isOpen} onChange={setOpen} />}
      </div>
      {findings.length > 0 && <Findings label={`Findings of ${name}`} findings={findings} />}
      {preexisting.length > 0 && (
        <>
          <div className="findings row">
            <strong>On the base too</strong>
            {preexisting.length > SHOWN_OLD && (
              <Disclosure
                name={`All ${preexisting.length}`}
                label={`All ${preexisting.length} findings of ${name} on the base`}
                isOpen={showsAllOld}
                onChange={setShowsAllOld}
              />
            )}
          </div>
          <Findings
            label={`What ${name} finds on the base too`}
            findings={showsAllOld ? preexisting : preexisting.slice(0, SHOWN_OLD)}
          />
        </>
      )}
      {log && isOpen && <Log hash={log} label={`Output of ${name}`} />}
    </div>
  );
}

function Findings({ label, findings }: { label: string; findings: Finding[] }): ReactNode {
  return (
    <ul className="findings" aria-label={label}>
      {findings.map((finding) => (
        <li key={describeFinding(finding)}>
          <span className="mono">{withVisibleControls(finding.test ?? placeOf(finding))}</span>{' '}
          <span className="muted">{withVisibleControls(finding.message)}</span>
        </li>
      ))}
    </ul>
  );
}

/** A summary gives commands and settings between backticks. */
function WithCode({ text }: { text: string }): ReactNode {
  return Children.toArray(
    text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? createElement('code', null, part) : part)),
  );
}
