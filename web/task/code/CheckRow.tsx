import { CircleCheck, CircleMinus, CircleX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Check } from '../../../contracts/content.ts';
import { describeFinding, placeOf } from '../../../contracts/wording.ts';
import { Disclosure } from '../../ui/Disclosure.tsx';
import { Log } from '../../ui/Log.tsx';
import { withVisibleControls } from '../../ui/text.ts';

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

export function CheckRow({
  check: { name, status, summary, command, log, findings },
}: {
  check: Check;
}): ReactNode {
  const [isOpen, setOpen] = useState(status === 'failed' && findings.length === 0);
  return (
    <div>
      <div className="row wrap line">
        <CheckMark status={status} />
        <span>{name}</span>
        {command && <code>{command}</code>}
        <small className="grow">{summary}</small>
        {log && <Disclosure name="Log" label={`Log of ${name}`} isOpen={isOpen} onChange={setOpen} />}
      </div>
      {findings.length > 0 && (
        <ul className="findings" aria-label={`Findings of ${name}`}>
          {findings.map((finding) => (
            <li key={describeFinding(finding)}>
              <span className="mono">{withVisibleControls(finding.test ?? placeOf(finding))}</span>{' '}
              <span className="muted">{finding.message}</span>
            </li>
          ))}
        </ul>
      )}
      {log && isOpen && <Log hash={log} label={`Output of ${name}`} />}
    </div>
  );
}
