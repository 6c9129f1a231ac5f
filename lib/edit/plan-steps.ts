import type { ChangedFile, Plan, PlanStep } from '../../contracts/content.ts';
import type { Edit } from './blocks.ts';
import { EditRefused } from './replace.ts';
import { type FileSource, WorkingTree } from './working-tree.ts';

/** One step for each file, with the patterns spelt out. */
export function stepsByFile(steps: PlanStep[]): PlanStep[] {
  return steps.flatMap(({ files, ...step }) => files?.map((path) => ({ ...step, path })) ?? step);
}

/** The steps that need no model: deleting and renaming. */
export function mechanicalEdits({ steps }: Plan): Edit[] {
  const isFirst = (step: PlanStep, index: number, all: PlanStep[]): boolean =>
    all.findIndex(({ path, action }) => path === step.path && action === step.action) === index;
  return stepsByFile(steps)
    .filter(isFirst)
    .flatMap(({ action, path, to }): Edit[] => {
      if (action === 'delete') return [{ kind: 'delete', path }];
      return to ? [{ kind: 'rename', path, to }] : [];
    });
}

/** Walks through a plan without its content, to find the steps that could never be carried out. */
export function findPlanProblems(source: FileSource, { steps }: Plan): string[] {
  const tree = new WorkingTree(source);
  return steps.flatMap(({ action, path, to, files }) => {
    if (files) return [];
    try {
      if (action === 'delete') tree.delete(path);
      else if (to) tree.rename(path, to);
      else if (action === 'create') tree.create(path, Buffer.alloc(0));
      else if (!steps.some((step) => step.to && step.path === path)) tree.require(path);
      return [];
    } catch (error) {
      if (!(error instanceof EditRefused)) throw error;
      return [`Cannot ${action} ${path}: ${error.message}`];
    }
  });
}

/** git may see a rename where the plan has a deletion and a new file, so only the effects are compared. */
export function compareWithPlan(
  { steps }: Plan,
  files: ChangedFile[],
): { outsidePlan: string[]; untouched: string[] } {
  const effectsOfSteps = (some: PlanStep[]): Effect[] =>
    stepsByFile(some).flatMap(({ action, path, to }) => effectsOf(action, to ?? path, to && path));
  const planned = effectsOfSteps(steps);
  const actual = files.flatMap(({ action, path, from }) => effectsOf(action, path, from));
  const hasPath = (effects: Effect[], { path }: Effect): boolean =>
    effects.some((other) => other.path === path);
  const isPlanned = (effect: Effect): boolean =>
    planned.some(({ path, isGone }) => path === effect.path && isGone === effect.isGone);

  const pathsOf = (effects: Effect[]): string[] => [...new Set(effects.map(({ path }) => path))];
  // A bare pattern says where the changes are, and not that each of its files has one.
  const isLoose = ({ files, containing, action }: PlanStep): boolean =>
    !!files && !containing && action === 'modify';
  const idle = steps.filter(
    (step) => isLoose(step) && !effectsOfSteps([step]).some((effect) => hasPath(actual, effect)),
  );
  const expected = effectsOfSteps(steps.filter((step) => !isLoose(step)));
  return {
    outsidePlan: pathsOf(actual.filter((effect) => !isPlanned(effect))),
    untouched: [
      ...pathsOf(expected.filter((effect) => !hasPath(actual, effect))),
      ...idle.map(({ path }) => path),
    ],
  };
}

interface Effect {
  path: string;
  isGone: boolean;
}

function effectsOf(action: ChangedFile['action'], path: string, from: string | undefined): Effect[] {
  return [{ path, isGone: action === 'delete' }, ...(from ? [{ path: from, isGone: true }] : [])];
}
