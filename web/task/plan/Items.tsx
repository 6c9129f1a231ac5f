import { Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { LIMITS } from '../../../contracts/limits.ts';
import { EditableText } from './EditableText.tsx';

interface Props {
  title: string;
  /** What one of them is called. */
  noun: string;
  items: string[] | undefined;
  onChange: ((items: string[] | undefined) => void) | undefined;
}

/** A plan's criteria or assumptions. */
export function Items({ title, noun, items = [], onChange }: Props): ReactNode {
  if (items.length === 0 && !onChange) return null;
  return (
    <section className="stack tight" aria-label={title}>
      <div className="row">
        <h2>{title}</h2>
        {onChange && items.length < LIMITS.planItems && (
          <button
            type="button"
            className="small quiet"
            aria-label={`Add to the ${title.toLowerCase()}`}
            onClick={() => onChange([...items, ''])}
          >
            <Plus /> Add
          </button>
        )}
      </div>
      {items.length > 0 && (
        <ul className="card rows">
          {items.map((item, index) => (
            <li key={index} className="row top close plan-item">
              <div className="grow">
                <EditableText
                  label={`${noun} ${index + 1}`}
                  text={item}
                  onChange={onChange && ((text) => onChange(items.with(index, text)))}
                />
              </div>
              {onChange && (
                <button
                  type="button"
                  className="icon"
                  title={`Remove ${noun.toLowerCase()} ${index + 1}`}
                  onClick={() => onChange(items.length > 1 ? items.toSpliced(index, 1) : undefined)}
                >
                  <Trash2 />
                </button>
              )}
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
