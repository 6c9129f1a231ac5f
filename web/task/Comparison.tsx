import { useQuery } from '@tanstack/react-query';
import { structuredPatch } from 'diff';
import type { ReactNode } from 'react';
import type { Revision } from '../../contracts/content.ts';
import { revisionQuery } from '../data/queries.ts';
import { DiffTable } from '../diff/DiffTable.tsx';
import { toViewHunks } from '../diff/hunks.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { DecisionBar } from './DecisionBar.tsx';
import type { StageState } from './stage-state.ts';

function asLines(revision: Revision): string[] {
  if (revision.kind === 'files') return revision.files.map(({ path, reason }) => `${path}: ${reason}`);
  if (revision.kind !== 'plan') return [];

  const { understanding = {}, summary, steps, questions, split } = revision.plan;
  return [
    ...Object.entries(understanding).map(([name, text]) => `${name}: ${text}`),
    summary,
    ...steps.map(({ action, path, to, change }) => `${action} ${path}${to ? ` → ${to}` : ''}: ${change}`),
    ...questions.map((question) => `question: ${question}`),
    ...split.map(({ title, description }) => `split: ${title}. ${description}`),
  ];
}

/** Two file lists or two plans, as a diff of their text. */
export function Comparison({
  state,
  from,
  to,
}: {
  state: StageState;
  from: number;
  to: Revision;
}): ReactNode {
  function compare(earlier: Revision): ReactNode {
    const [before = '', after = ''] = [earlier, to].map((revision) => [...asLines(revision), ''].join('\n'));
    const { hunks } = structuredPatch('', '', before, after, '', '', { context: 1_000 });
    return (
      <section className="card file" aria-label="Comparison">
        {hunks.length > 0 ? (
          <DiffTable path="" hunks={toViewHunks(hunks)} layout="unified" />
        ) : (
          <p className="padded muted">The two revisions are the same.</p>
        )}
      </section>
    );
  }

  return (
    <>
      <Loaded query={useQuery(revisionQuery(state.task.id, from))}>{compare}</Loaded>
      <DecisionBar state={state} />
    </>
  );
}
