import { useCombobox } from 'downshift';
import type { ReactNode } from 'react';

interface Props {
  label: string;
  placeholder: string;
  value: string;
  options: string[];
  /** Shown under the field in place of options. */
  note?: string;
  isRequired?: boolean;
  onChange(value: string): void;
  onChoose(option: string): void;
  onBlur?(): void;
  /** Enter, while no option is highlighted. */
  onEnter?(): void;
}

export function Combobox(props: Props): ReactNode {
  const { label, placeholder, value, options, note, isRequired, onChange, onChoose, onBlur, onEnter } = props;
  const { isOpen, highlightedIndex, getLabelProps, getInputProps, getMenuProps, getItemProps } = useCombobox({
    items: options,
    inputValue: value,
    selectedItem: null,
    // Leaving the field chooses nothing.
    stateReducer: (_state, { type, changes }) =>
      type === useCombobox.stateChangeTypes.InputBlur ? { ...changes, selectedItem: null } : changes,
    onSelectedItemChange: ({ selectedItem }) => selectedItem && onChoose(selectedItem),
  });
  const isListed = isOpen && options.length > 0;
  const input = getInputProps({
    'aria-expanded': isListed,
    onChange: ({ currentTarget }) => onChange(currentTarget.value),
    onBlur,
    onKeyDown({ key, nativeEvent }) {
      // These move the caret, as in any text field.
      if (key === 'Home' || key === 'End') Object.assign(nativeEvent, { preventDownshiftDefault: true });
      if (key === 'Enter' && highlightedIndex < 0 && !nativeEvent.isComposing) onEnter?.();
    },
  });

  return (
    <div className="field combobox">
      <label {...getLabelProps()} htmlFor={input.id}>
        {label}
      </label>
      <input {...input} className="mono" placeholder={placeholder} required={isRequired} spellCheck={false} />
      <ul {...getMenuProps()} hidden={!isListed}>
        {options.map((option, index) => (
          <li
            key={option}
            data-highlighted={index === highlightedIndex}
            {...getItemProps({ item: option, index })}
          >
            {option}
          </li>
        ))}
      </ul>
      {note && <small role="status">{note}</small>}
    </div>
  );
}
