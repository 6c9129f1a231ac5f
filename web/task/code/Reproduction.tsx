import { FlaskConical, FlaskConicalOff } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Reproduction } from '../../../contracts/content.ts';
import { Disclosure } from '../../ui/Disclosure.tsx';
import { Log } from '../../ui/Log.tsx';
import { withVisibleControls } from '../../ui/text.ts';

const PARTS = [
  ['patch', 'Test', 'The test'],
  ['before', 'Before', 'Output before the change'],
  ['after', 'After', 'Output after the change'],
] as const;

export function ReproductionRow({ reproduction }: { reproduction: Reproduction }): ReactNode {
  const { reproduced, summary, tests, command } = reproduction;
  const [open, setOpen] = useState<(typeof PARTS)[number]>();
  const hash = open && reproduction[open[0]];

  return (
    <div>
      <div className="row wrap line">
        {reproduced ? <FlaskConical className="success" /> : <FlaskConicalOff className="muted" />}
        <span className={reproduced ? 'grow sentence' : 'grow sentence muted'}>
          {withVisibleControls(summary)}
        </span>
        {PARTS.filter(([field]) => reproduction[field]).map((part) => (
          <Disclosure
            key={part[0]}
            name={part[1]}
            label={part[2]}
            isOpen={open === part}
            onChange={(isOpen) => setOpen(isOpen ? part : undefined)}
          />
        ))}
      </div>
      {command && (
        <ul className="findings" aria-label={reproduced ? 'Fixed tests' : 'Tests that were tried'}>
          {(tests.length > 0 ? tests : [command]).map((test) => (
            <li key={test} className="mono">
              {withVisibleControls(test)}
            </li>
          ))}
        </ul>
      )}
      {hash && <Log hash={hash} label={`${open[2]}: ${command}`} />}
    </div>
  );
}
