import { Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { LIMITS } from '../../contracts/limits.ts';
import { Combobox } from '../ui/Combobox.tsx';
import type { FormProps } from './form.ts';

export function OtherRepositories({ form, change, recent }: FormProps & { recent: string[] }): ReactNode {
  const { others = [] } = form;
  return (
    <>
      {others.map((repo, index) => {
        const choose = (chosen: string): void => change({ others: others.with(index, chosen) });
        return (
          <div key={index} className="row bottom part-fields">
            <Combobox
              label={`Another repository (${index + 1})`}
              placeholder="https://github.com/team/library"
              value={repo}
              options={recent.filter((other) => other !== form.repo && other.includes(repo))}
              onChange={choose}
              onChoose={choose}
            />
            <button
              type="button"
              className="icon"
              title={`Remove (${index + 1})`}
              onClick={() => change({ others: others.toSpliced(index, 1) })}
            >
              <Trash2 />
            </button>
          </div>
        );
      })}
      <p className="row wrap">
        {others.length + 1 < LIMITS.groupRepos && (
          <button type="button" className="small quiet" onClick={() => change({ others: [...others, ''] })}>
            <Plus /> Change another one too
          </button>
        )}
        {others.length > 0 && (
          <small>One plan divides the work, and each part gets its own pull request.</small>
        )}
      </p>
    </>
  );
}
