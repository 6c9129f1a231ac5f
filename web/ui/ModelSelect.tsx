import type { ReactNode } from 'react';
import type { ServiceStatus } from '../../contracts/api.ts';
import { Select } from './Field.tsx';

interface Props {
  status: ServiceStatus;
  /** The model that is used if none is chosen, where that is not the default one. */
  current?: string | null;
  value: string;
  onChange(model: string): void;
}

export function ModelSelect({ status, current, value, onChange }: Props): ReactNode {
  const usual = current ?? status.model;
  const others = new Set([status.model, ...status.profiles].filter((name) => name && name !== usual));
  return (
    <Select label="Model" value={value} onChange={onChange}>
      <option value="">{usual ?? 'None is configured'}</option>
      {[...others].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </Select>
  );
}
