import type { CitedLines, Plan, PlanStep } from '../../contracts/content.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { count, shorten } from '../../contracts/wording.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { isPattern, matchFiles } from './patterns.ts';
import { findPlanProblems } from './plan-steps.ts';

const QUOTED_LINE = 240;

/** Holds a plan against the base. Fills in what its patterns match and its cause cites, and says what does not fit. */
export async function fitPlan(base: Snapshot, given: Plan): Promise<{ plan: Plan; problems: string[] }> {
  const problems: string[] = [];
  const named = new Set(given.steps.map(({ path }) => path));
  const steps: PlanStep[] = [];
  for (const { files: _given, containing, ...step } of given.steps) {
    if (step.action === 'create' || !isPattern(base, step.path)) {
      if (step.action === 'create' && step.path.includes('*'))
        problems.push(`Cannot create ${step.path}: name each new file.`);
      steps.push(step);
      continue;
    }
    const matches = await matchFiles(base, step.path, containing);
    const problem = findPatternProblem(step, matches, containing);
    if (problem) problems.push(`Cannot ${step.action} ${step.path}: ${problem}.`);
    // A file with a step of its own may be renamed or deleted by it.
    steps.push({ ...step, containing, files: problem ? [] : matches.filter((path) => !named.has(path)) });
  }

  const lines: CitedLines[] = [];
  for (const cited of given.cause?.lines ?? []) {
    const quoted = await quote(base, cited);
    if (typeof quoted === 'string')
      problems.push(`The cause cites ${cited.path}, line ${cited.line}, but ${quoted}.`);
    else lines.push(quoted);
  }

  const plan = { ...given, steps, ...(given.cause && { cause: { ...given.cause, lines } }) };
  return { plan, problems: [...problems, ...findPlanProblems(base, plan)] };
}

function findPatternProblem(
  { action }: PlanStep,
  matches: string[],
  containing?: string,
): string | undefined {
  if (action === 'rename') return 'a rename takes one file, not a pattern';
  if (matches.length === 0) return `no file matches${containing ? ` and holds "${containing}"` : ''}`;
  if (matches.length > LIMITS.matchedFiles)
    return `it matches ${count(matches.length, 'file')}, and the limit is ${count(LIMITS.matchedFiles, 'file')}`;
  return undefined;
}

/** Returns the citation with its text, or why it does not exist. */
async function quote(
  base: Snapshot,
  { path, line, endLine = line }: CitedLines,
): Promise<CitedLines | string> {
  const text = await base.readText(path);
  if (text === undefined) return 'the base has no such text file';
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  if (endLine < line) return 'its endLine comes before that';
  if (endLine > lines.length) return `the file has only ${count(lines.length, 'line')}`;

  const quoted = lines.slice(line - 1, Math.min(endLine, line - 1 + LIMITS.quotedLines));
  return {
    path,
    line,
    ...(endLine > line && { endLine }),
    quote: quoted.map((row) => shorten(row, QUOTED_LINE)).join('\n'),
  };
}

/** A model is not shown every file, so a step that creates an existing file becomes a step that modifies it. */
export function withCorrectedActions(plan: Plan, base: Snapshot): Plan {
  const isVacated = (path: string): boolean =>
    plan.steps.some(
      (other) => other.path === path && (other.action === 'delete' || other.action === 'rename'),
    );
  const steps = plan.steps.map((step) =>
    step.action === 'create' && base.entries.has(step.path) && !isVacated(step.path)
      ? { ...step, action: 'modify' as const }
      : step,
  );
  return { ...plan, steps };
}
