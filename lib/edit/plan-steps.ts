import type { ChangedFile, Plan } from '../../contracts/content.ts';
import type { Edit } from './blocks.ts';
import { EditRefused } from './replace.ts';
import { type FileSource, WorkingTree } from './working-tree.ts';

/** The steps that need no model: deleting and renaming. */
export function mechanicalEdits({ steps }: Plan): Edit[] {
  return steps.flatMap(({ action, path, to }): Edit[] => {
    if (action === 'delete') return [{ kind: 'delete', path }];
    return to ? [{ kind: 'rename', path, to }] : [];
  });
}

/** Walks through a plan without its content, to find the steps that could never be carried out. */
export function findPlanProblems(source: FileSource, { steps }: Plan): string[] {
  const tree = new WorkingTree(source);
  return steps.flatMap(({ action, path, to }) => {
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
  const planned = steps.flatMap(({ action, path, to }) => effectsOf(action, to ?? path, to && path));
  const actual = files.flatMap(({ action, path, from }) => effectsOf(action, path, from));
  const hasPath = (effects: Effect[], { path }: Effect): boolean =>
    effects.some((other) => other.path === path);
  const isPlanned = (effect: Effect): boolean =>
    planned.some(({ path, isGone }) => path === effect.path && isGone === effect.isGone);

  const pathsOf = (effects: Effect[]): string[] => [...new Set(effects.map(({ path }) => path))];
  return {
    outsidePlan: pathsOf(actual.filter((effect) => !isPlanned(effect))),
    untouched: pathsOf(planned.filter((effect) => !hasPath(actual, effect))),
  };
}

interface Effect {
  path: string;
  isGone: boolean;
}

function effectsOf(action: ChangedFile['action'], path: string, from: string | undefined): Effect[] {
  return [{ path, isGone: action === 'delete' }, ...(from ? [{ path: from, isGone: true }] : [])];
}
