import type { Proposal } from '../../contracts/steps.ts';
import type { StrategyName } from '../../contracts/task.ts';
import type { Task } from '../task.ts';
import { pickFromShortlist, planFileByFile } from './planners.ts';
import { writeAndRepair } from './write-and-repair.ts';

/** How each stage's result is made. Gates, budget and publishing are the same for all. */
export interface Strategy {
  localize(task: Task): Promise<Proposal>;
  plan(task: Task): Promise<Proposal>;
  code(task: Task): Promise<Proposal>;
}

export const STRATEGIES: Record<StrategyName, Strategy> = {
  hula: { localize: pickFromShortlist, plan: planFileByFile, code: writeAndRepair },
};
