import type { TaskState } from '../../../contracts/state.ts';
import type { StrategyParts } from '../../../contracts/strategies.ts';
import { codingAgent, investigate, writeCode } from './agent.ts';
import { type Coder, editBlocks, externalAgent, oneRequest } from './coders.ts';
import { narrowDown, pickFromShortlist, retrieve, searchInRounds, takeGivenFiles } from './localizers.ts';
import { listTheFiles, planFileByFile } from './planners.ts';
import { checkOnly, repairing } from './repairing.ts';
import { type RunStage, settingUpFirst } from './setup.ts';
import { voting } from './voting.ts';

const LOCALIZERS: Record<StrategyParts['localizer'], RunStage> = {
  investigation: investigate('files'),
  shortlist: pickFromShortlist,
  narrowing: narrowDown,
  search: searchInRounds,
  bm25: retrieve,
};
const PLANNERS: Record<StrategyParts['planner'], RunStage> = {
  investigation: investigate('plan'),
  'file-by-file': planFileByFile,
  'file-list': listTheFiles,
};
const SELECTORS: Record<StrategyParts['selector'], (coder: Coder) => RunStage> = {
  repair: repairing,
  vote: voting,
  first: checkOnly,
};
const CODERS: Record<StrategyParts['coder'], Coder> = {
  agent: codingAgent,
  tools: writeCode,
  'edit-blocks': editBlocks,
  'one-request': oneRequest,
  external: externalAgent,
};

/** How each stage's result is made. What a person has supplied takes the place of the strategy's own work. */
export function strategyOf({
  setup,
  hasHadFiles,
  draft,
}: TaskState): Record<'localize' | 'plan' | 'code', RunStage> {
  const { localizer, planner, selector, coder } = setup.parts;
  const setsUp = coder === 'agent' && !setup.evaluation && !setup.plansParts && !draft.sender;
  const withSetup = (stage: RunStage): RunStage => (setsUp ? settingUpFirst(stage) : stage);
  return {
    localize: setup.files && !hasHadFiles ? takeGivenFiles : LOCALIZERS[localizer],
    plan: withSetup(PLANNERS[planner]),
    code: withSetup(SELECTORS[draft.sender ? 'first' : selector](CODERS[coder])),
  };
}
