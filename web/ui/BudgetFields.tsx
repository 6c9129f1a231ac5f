import type { ReactNode } from 'react';
import type { Budget, Usage } from '../../contracts/task.ts';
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
  /** What a running task has used, which each limit must exceed. */
  usage?: Usage;
  onChange(value: BudgetText): void;
}

export function BudgetFields({ value, defaults, usage, onChange }: Props): ReactNode {
  return (
    <div className="fields">
      {(Object.keys(LABELS) as (keyof Budget)[]).map((name) => {
        const isWhole = name === 'calls' || name === 'tokens';
        const used = usage?.[name] ?? 0;
        const least = isWhole ? used + 1 : (Math.floor(used * 10_000) + 1) / 10_000;
        return (
          <Input
            key={name}
            label={LABELS[name]}
            type="number"
            min={least}
            required={least > (defaults[name] ?? least)}
            step={isWhole ? 1 : 'any'}
            placeholder={defaults[name]?.toLocaleString('en-US') ?? 'No limit'}
            value={value[name] ?? ''}
            onChange={(text) => onChange({ ...value, [name]: text })}
          />
        );
      })}
    </div>
  );
}
