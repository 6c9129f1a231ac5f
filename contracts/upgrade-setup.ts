import type { TaskSetup } from './state.ts';
import type { StrategyParts } from './strategies.ts';

/** What the strategies of format 1 were made of, which its tasks did not store. Never change it. */
const PARTS_V1 = {
  'swe-agent': ['shortlist', 'file-by-file', 'repair', 'tools'],
  hula: ['shortlist', 'file-by-file', 'repair', 'edit-blocks'],
  agentless: ['narrowing', 'file-by-file', 'vote', 'edit-blocks'],
  autocoderover: ['search', 'file-by-file', 'repair', 'edit-blocks'],
  bm25: ['bm25', 'file-list', 'first', 'one-request'],
  external: ['shortlist', 'file-by-file', 'repair', 'external'],
} as const;

export interface SetupV1 extends Omit<TaskSetup, 'hasNotifications' | 'independentApproval' | 'parts'> {
  strategy: keyof typeof PARTS_V1;
  isAnnounced: boolean;
  barred: TaskSetup['independentApproval'];
}

/** A task's setup is stored in its row and in its history, in the format of the day that it started. */
export function upgradeSetup(stored: TaskSetup | SetupV1): TaskSetup {
  if ('parts' in stored) return stored;
  const { isAnnounced, barred, ...setup } = stored;
  const [localizer, planner, selector, coder] = PARTS_V1[setup.strategy];
  const parts: StrategyParts = { localizer, planner, selector, coder };
  return { ...setup, parts, hasNotifications: isAnnounced, independentApproval: barred };
}
