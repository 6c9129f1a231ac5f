import type { TaskState } from '../../../contracts/state.ts';
import type { Proposal } from '../../../contracts/steps.ts';
import type { StrategyName } from '../../../contracts/task.ts';
import type { Task } from '../task.ts';
import { editBlocks, externalAgent, oneRequest } from './coders.ts';
import { narrowDown, pickFromShortlist, retrieve, searchInRounds, takeGivenFiles } from './localizers.ts';
import { listTheFiles, planFileByFile } from './planners.ts';
import { checkOnly, repairing } from './repairing.ts';
import { toolLoop } from './tool-loop.ts';
import { voting } from './voting.ts';

/** How each stage's result is made. Gates, budget and publishing are the same for all. */
export type Strategy = Record<'localize' | 'plan' | 'code', (task: Task) => Promise<Proposal>>;

const STRATEGIES: Record<StrategyName, Strategy> = {
  'swe-agent': { localize: pickFromShortlist, plan: planFileByFile, code: repairing(toolLoop) },
  hula: { localize: pickFromShortlist, plan: planFileByFile, code: repairing(editBlocks) },
  agentless: { localize: narrowDown, plan: planFileByFile, code: voting(editBlocks) },
  autocoderover: { localize: searchInRounds, plan: planFileByFile, code: repairing(editBlocks) },
  bm25: { localize: retrieve, plan: listTheFiles, code: checkOnly(oneRequest) },
  external: { localize: pickFromShortlist, plan: planFileByFile, code: repairing(externalAgent) },
};

/** What a person has supplied takes the place of the strategy's own work. */
export function strategyOf({ setup, hasHadFiles, draft }: TaskState): Strategy {
  const { localize, plan, code } = STRATEGIES[setup.strategy];
  return {
    localize: setup.files && !hasHadFiles ? takeGivenFiles : localize,
    plan,
    code: draft.sender ? checkOnly(editBlocks) : code,
  };
}
