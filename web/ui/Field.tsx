import { type ComponentProps, type ReactNode, useId } from 'react';

type Labelled<Tag extends 'input' | 'textarea' | 'select'> = Omit<ComponentProps<Tag>, 'onChange'> & {
  label: string;
  onChange(value: string): void;
};

function Field({ label, children }: { label: string; children(id: string): ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children(id)}
    </div>
  );
}

export function Input({ label, onChange, ...rest }: Labelled<'input'>): ReactNode {
  return (
    <Field label={label}>
      {(id) => <input id={id} {...rest} onChange={({ target }) => onChange(target.value)} />}
    </Field>
  );
}

export function TextArea({ label, onChange, ...rest }: Labelled<'textarea'>): ReactNode {
  return (
    <Field label={label}>
      {(id) => <textarea id={id} {...rest} onChange={({ target }) => onChange(target.value)} />}
    </Field>
  );
}

export function Select({ label, onChange, ...rest }: Labelled<'select'>): ReactNode {
  return (
    <Field label={label}>
      {(id) => <select id={id} {...rest} onChange={({ target }) => onChange(target.value)} />}
    </Field>
  );
}

export function Checkbox({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange(checked: boolean): void;
}): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} />
      {label}
    </label>
  );
}
