import { ChevronDown, ChevronsUp, ChevronUp } from 'lucide-react';
import type { ReactNode } from 'react';
import { PRIORITIES, type Priority } from '../../contracts/priority.ts';
import { Select } from './Field.tsx';
import { capitalised } from './text.ts';

const LOOKS = {
  urgent: { tone: 'danger', Icon: ChevronsUp },
  high: { tone: 'info', Icon: ChevronUp },
  normal: undefined,
  low: { tone: '', Icon: ChevronDown },
};

/** Most tasks are normal, and a mark on each of those would hide the others. */
export function PriorityBadge({ priority }: { priority: Priority }): ReactNode {
  const look = LOOKS[priority];
  return (
    look && (
      <span className={`badge priority ${look.tone}`}>
        <look.Icon /> {capitalised(priority)}
      </span>
    )
  );
}

interface Props {
  /** What choosing none means, if that is possible. */
  none?: string;
  value: Priority | undefined;
  onChange(priority: Priority | undefined): void;
}

export function PrioritySelect({ none, value, onChange }: Props): ReactNode {
  return (
    <Select
      label="Priority"
      value={value ?? ''}
      onChange={(chosen) => onChange(PRIORITIES.find((known) => known === chosen))}
    >
      {none && <option value="">{none}</option>}
      {PRIORITIES.map((priority) => (
        <option key={priority} value={priority}>
          {capitalised(priority)}
        </option>
      ))}
    </Select>
  );
}
