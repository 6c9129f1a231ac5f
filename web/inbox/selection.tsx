import { type ReactNode, useState } from 'react';
import type { TaskSummary } from '../../contracts/task.ts';

export interface Selection {
  tasks: TaskSummary[];
  set(tasks: TaskSummary[]): void;
}

/** A change of `scope` empties it, so that no command goes to a task that a filter has hidden. */
export function useSelection(scope: string): Selection {
  const [chosen, setChosen] = useState({ scope, tasks: [] as TaskSummary[] });
  if (chosen.scope !== scope) setChosen({ scope, tasks: [] });
  return { tasks: chosen.tasks, set: (tasks) => setChosen({ scope, tasks }) };
}

interface Props {
  label: string;
  tasks: TaskSummary[];
  selection: Selection;
}

export function SelectBox({ label, tasks, selection }: Props): ReactNode {
  const others = selection.tasks.filter(({ id }) => !tasks.some((task) => task.id === id));
  const selected = selection.tasks.length - others.length;
  const isAll = selected === tasks.length;
  return (
    <label className="select-box">
      <input
        type="checkbox"
        aria-label={label}
        checked={isAll}
        ref={(box) => {
          if (box) box.indeterminate = selected > 0 && !isAll;
        }}
        onChange={() => selection.set(isAll ? others : [...others, ...tasks])}
      />
    </label>
  );
}
