import type { CommandOutcome } from '../../contracts/commands.ts';
import type { Sender } from '../../contracts/events.ts';
import type {
  AgentSession,
  Attempt,
  Draft,
  Installation,
  Opening,
  Progress,
  TaskState,
} from '../../contracts/state.ts';
import { type SetupV1, upgradeSetup } from '../../contracts/upgrade-setup.ts';
import { newDraft } from './state.ts';

interface DraftV1 {
  amends: string | null;
  attempts: Attempt[];
  isAmendment?: boolean;
  isCaughtUp?: boolean;
  sender?: Sender;
  hasFallenBack?: boolean;
  session?: AgentSession;
  unfinished?: string | null;
  results?: Record<string, string | null>;
}

type Unchanged = 'id' | 'approval' | 'hasHadFiles' | 'checks' | 'promptLimit' | 'preview' | 'reminders';

interface StateV1 extends Progress, Pick<TaskState, Unchanged> {
  format?: undefined;
  setup: SetupV1;
  site: Installation;
  draft: DraftV1;
  change: string | null;
  parents: string[] | null;
  pushed: number | null;
  fates: CommandOutcome[];
  version: number;
}

export type StoredState = TaskState | StateV1;

/** Format 1 kept each correction under its step's summary. */
const SUMMARIES_V1 = {
  localizeFiles: 'Find the files',
  pickFromTree: 'Pick files',
  pickFromOutlines: 'Pick definitions',
  searchCode: 'Search',
  generatePlan: 'Plan',
  generateCode: '(?:Write the code|Amend|Write candidate (\\d+))',
  repairCode: 'Repair',
  writeReproducer: 'Write a test',
  rankCandidates: 'Rank',
};

/** Turns the state that a run of any earlier version handed on into today's. */
export function upgradeState(stored: StoredState): TaskState {
  if (stored.format === 2) return stored;

  const { setup, site, draft, change, parents, pushed, fates, version, ...same } = stored;
  const { base, commit } = same;
  const blob =
    change ?? draft.session?.change ?? draft.unfinished ?? draft.attempts.at(-1)?.change ?? draft.amends;
  return {
    ...same,
    format: 2,
    setup: upgradeSetup(setup),
    installation: site,
    draft: upgradeDraft(draft),
    change: blob && base ? { blob, base, parents: parents ?? [commit ?? base.commit] } : null,
    pushed: pushed && base && commit ? { revision: pushed, ancestry: { base, parents: [commit] } } : null,
    hasFurtherRounds: parents !== null,
    isWoken: false,
    commandOutcomes: fates,
    recordVersion: version,
  };
}

function upgradeDraft(stored: DraftV1): Draft {
  const { session = null, hasFallenBack = false, unfinished: _inChange, results = {}, ...same } = stored;
  const corrections: Record<string, string | null> = {};
  for (const [key, blob] of Object.entries(results)) {
    for (const [activity, summary] of Object.entries(SUMMARIES_V1)) {
      const match = new RegExp(`^correction: ${summary}`).exec(key);
      if (match) corrections[match[1] ? `${activity} ${Number(match[1]) - 1}` : activity] = blob;
    }
  }
  return newDraft({ ...same, results, corrections, agent: { session, hasFallenBack } });
}

/** A first run is replayed with the result that its `openTask` gave then. */
export function upgradeOpening(
  stored: Opening | { setup: SetupV1; progress: Progress; site: Installation },
): Opening {
  if (!('site' in stored)) return stored;
  return { setup: upgradeSetup(stored.setup), progress: stored.progress, installation: stored.site };
}
