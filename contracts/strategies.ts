import type { StrategyName } from './task.ts';

/** How each stage's result is made. Tasks store these names, so a part is never renamed or given other steps. */
export interface StrategyParts {
  localizer: 'investigation' | 'shortlist' | 'narrowing' | 'search' | 'bm25';
  planner: 'investigation' | 'file-by-file' | 'file-list';
  /** Decides how often the coder is asked, and which attempt goes to the gate. */
  selector: 'repair' | 'vote' | 'first';
  coder: 'agent' | 'tools' | 'edit-blocks' | 'one-request' | 'external';
}

/** For new tasks. A row can change without touching the tasks that have started. */
export const STRATEGY_PARTS: Record<StrategyName, StrategyParts> = {
  agent: { localizer: 'investigation', planner: 'investigation', selector: 'repair', coder: 'agent' },
  'swe-agent': { localizer: 'shortlist', planner: 'file-by-file', selector: 'repair', coder: 'tools' },
  hula: { localizer: 'shortlist', planner: 'file-by-file', selector: 'repair', coder: 'edit-blocks' },
  agentless: { localizer: 'narrowing', planner: 'file-by-file', selector: 'vote', coder: 'edit-blocks' },
  autocoderover: { localizer: 'search', planner: 'file-by-file', selector: 'repair', coder: 'edit-blocks' },
  bm25: { localizer: 'bm25', planner: 'file-list', selector: 'first', coder: 'one-request' },
  external: { localizer: 'shortlist', planner: 'file-by-file', selector: 'repair', coder: 'external' },
};
