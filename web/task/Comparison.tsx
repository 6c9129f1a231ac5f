import { useQuery } from '@tanstack/react-query';
import { structuredPatch } from 'diff';
import type { ReactNode } from 'react';
import type { Cause, PlanStep, Revision } from '../../contracts/content.ts';
import { describePlace, partsOf } from '../../contracts/parts.ts';
import { describeLines, describeMatches } from '../../contracts/wording.ts';
import { revisionQuery } from '../data/queries.ts';
import { DiffTable } from '../diff/DiffTable.tsx';
import { toViewHunks } from '../diff/hunks.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { DecisionBar } from './DecisionBar.tsx';
import type { StageState } from './stage-state.ts';

function causeAsLines({ text, lines, reproduction }: Cause): string[] {
  return [
    `cause: ${text}`,
    ...lines.flatMap((cited) => [`at ${cited.path}:${describeLines(cited)}`, cited.quote ?? '']),
    ...(reproduction
      ? [`reproduction, by the model's claim: ${reproduction.command}`, reproduction.output]
      : []),
  ];
}

function stepAsLines(step: PlanStep): string[] {
  const { action, path, to, change, files } = step;
  return [
    `${action} ${path}${to ? ` → ${to}` : ''}${files ? ` (${describeMatches(step)})` : ''}: ${change}`,
    ...(files ?? []).map((file) => `  ${file}`),
  ];
}

function asLines(revision: Revision): string[] {
  if (revision.kind === 'files') return revision.files.map(({ path, reason }) => `${path}: ${reason}`);
  if (revision.kind !== 'plan') return [];

  const { understanding = {}, summary, answer, cause, steps, questions } = revision.plan;
  const { criteria = [], assumptions = [], notes } = revision.plan;
  return [
    ...Object.entries(understanding).map(([name, text]) => `${name}: ${text}`),
    summary,
    ...(cause ? causeAsLines(cause) : []),
    ...(answer ? [`answer: ${answer}`] : []),
    ...steps.flatMap(stepAsLines),
    ...criteria.map((criterion) => `criterion: ${criterion}`),
    ...assumptions.map((assumption) => `assumption: ${assumption}`),
    ...(notes ? [`notes: ${notes}`] : []),
    ...questions.map((question) => `question: ${question}`),
    ...partsOf(revision.plan, '').map(
      (part, _, parts) => `part: ${part.title}. ${describePlace(part, parts)} ${part.description}`,
    ),
    ...(revision.plan.interface ? [`interface: ${revision.plan.interface}`] : []),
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
