import { Pencil } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { LIMITS } from '../../../contracts/limits.ts';
import { Markdown } from '../../ui/Markdown.tsx';

interface Props {
  label: string;
  text: string;
  /** If undefined, the text is read-only. */
  onChange: ((text: string) => void) | undefined;
}

/** Markdown that can be edited in place. */
export function EditableText({ label, text, onChange }: Props): ReactNode {
  const [isEditing, setEditing] = useState(false);
  if (!onChange) return <Markdown text={text} />;

  const isField = isEditing || text === '';
  return (
    <div className="row top editable">
      {isField ? (
        <textarea
          // biome-ignore lint/a11y/noAutofocus: it opens because someone asked to edit
          autoFocus={isEditing}
          aria-label={label}
          placeholder={label}
          maxLength={LIMITS.planText}
          value={text}
          onFocus={() => setEditing(true)}
          onChange={({ target }) => onChange(target.value)}
        />
      ) : (
        <div className="grow">
          <Markdown text={text} />
        </div>
      )}
      <button
        type="button"
        className="icon"
        title={`Edit: ${label}`}
        aria-pressed={isField}
        onClick={() => setEditing(!isEditing)}
      >
        <Pencil />
      </button>
    </div>
  );
}
