import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { pathProblem } from '../../contracts/fields.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { get, taskPath } from '../data/client.ts';
import { useDebounced } from '../hooks/timing.ts';
import { Combobox } from '../ui/Combobox.tsx';

const SHOWN_PATHS = 8;

interface Props {
  taskId: string;
  label: string;
  taken?: string[];
  /** Also offers the text as typed, for a file that is to be created or as a pattern. */
  allowsNew?: boolean;
  onChoose(path: string, kind: 'existing' | 'new' | 'pattern'): void;
}

export function PathSearch({ taskId, label, taken = [], allowsNew, onChoose }: Props): ReactNode {
  const [typed, setTyped] = useState('');
  const text = typed.trim();
  const search = useDebounced(text.slice(0, LIMITS.name), 120);
  const query = useQuery({
    queryKey: ['paths', taskId, search],
    queryFn: ({ signal }) => get<{ paths: string[] }>(taskPath(taskId, '/paths'), { search }, signal),
    enabled: search !== '',
    placeholderData: keepPreviousData,
  });

  const found = text && search ? (query.data?.paths ?? []) : [];
  const isAnswered = text !== '' && text === search && query.isSuccess && !query.isPlaceholderData;
  const kind = /[*{]/.test(text) ? 'pattern' : 'new';
  const asTyped = kind === 'new' ? `Create ${text}` : `Every file that matches ${text}`;
  const offersNew = allowsNew && isAnswered && !found.includes(text) && !pathProblem(text);
  const options = [
    ...found.filter((path) => !taken.includes(path)).slice(0, SHOWN_PATHS),
    ...(offersNew ? [asTyped] : []),
  ];

  function choose(option: string): void {
    if (option === asTyped) onChoose(text, kind);
    else onChoose(option, 'existing');
    setTyped('');
  }

  // Enter takes the only match, or the path that was typed in full. It may be pressed before the search has answered.
  const [isEntered, setEntered] = useState(false);
  const chooseMatch = useEffectEvent(() => {
    const matches = options.filter(
      (option) => option === text || (option !== asTyped && !options.includes(text)),
    );
    const [only, ...others] = matches.length > 0 ? matches : options;
    setEntered(false);
    if (only && others.length === 0) choose(only);
  });
  useEffect(() => {
    if (isEntered && isAnswered) chooseMatch();
  }, [isEntered, isAnswered]);

  return (
    <Combobox
      label={label}
      placeholder={
        allowsNew
          ? 'A few letters of its path, or a pattern such as src/**/*.ts'
          : 'Type a few letters of its path'
      }
      value={typed}
      options={options}
      note={
        query.error?.message ?? (isAnswered && options.length === 0 ? 'No other file matches.' : undefined)
      }
      onChange={(next) => {
        setTyped(next);
        setEntered(false);
      }}
      onChoose={choose}
      onEnter={() => setEntered(true)}
    />
  );
}
