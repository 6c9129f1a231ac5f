import { type ReactNode, useState } from 'react';
import type { Check } from '../../../contracts/content.ts';
import { Dialog } from '../../ui/Dialog.tsx';

interface Props {
  checks: Check[];
  onRun(names: string[]): void;
  onClose(): void;
}

/** Built-in checks cannot be deselected. */
export function ChooseChecks({ checks, onRun, onClose }: Props): ReactNode {
  const [excluded, setExcluded] = useState(
    checks.filter(({ turnedOff }) => turnedOff).map(({ name }) => name),
  );
  const toggle = (name: string): void =>
    setExcluded(excluded.includes(name) ? excluded.filter((other) => other !== name) : [...excluded, name]);

  return (
    <Dialog title="Choose the checks" onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          onRun(checks.map(({ name }) => name).filter((name) => !excluded.includes(name)));
          onClose();
        }}
      >
        {checks.map(({ name, command }) => (
          <label key={name} className="check">
            <input
              type="checkbox"
              checked={!excluded.includes(name)}
              disabled={command === null}
              onChange={() => toggle(name)}
            />
            {name}
          </label>
        ))}
        <small>These run now, and on this task's later revisions. The others are skipped.</small>
        <div className="row end">
          <button type="submit" className="primary">
            Run these
          </button>
        </div>
      </form>
    </Dialog>
  );
}
