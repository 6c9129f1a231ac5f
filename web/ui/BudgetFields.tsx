import type { ReactNode } from 'react';
import type { Budget } from '../../contracts/task.ts';
import { Input } from './Field.tsx';

export type BudgetText = Partial<Record<keyof Budget, string>>;

const LABELS: Record<keyof Budget, string> = {
  calls: 'Model calls',
  tokens: 'Tokens',
  minutes: 'Minutes of work',
  cost: 'Cost',
};

export function readBudget(text: BudgetText): Partial<Budget> {
  return Object.fromEntries(
    Object.entries(text).flatMap(([name, value]) => (value ? [[name, Number(value)]] : [])),
  );
}

interface Props {
  value: BudgetText;
  /** The values used for blank fields. */
  defaults: Budget;
  onChange(value: BudgetText): void;
}

export function BudgetFields({ value, defaults, onChange }: Props): ReactNode {
  return (
    <div className="fields">
      {(Object.keys(LABELS) as (keyof Budget)[]).map((name) => (
        <Input
          key={name}
          label={LABELS[name]}
          type="number"
          min={0}
          step={name === 'calls' || name === 'tokens' ? 1 : 'any'}
          placeholder={defaults[name]?.toLocaleString('en-US') ?? 'No limit'}
          value={value[name] ?? ''}
          onChange={(text) => onChange({ ...value, [name]: text })}
        />
      ))}
    </div>
  );
}
