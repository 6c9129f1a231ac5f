import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';

export function Disclosure(props: {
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
