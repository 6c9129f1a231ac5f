import type { Fate } from './commands.ts';
import type { Base, LiveRevisions } from './content.ts';
import type { Sender } from './events.ts';
import type {
  Blocked,
  Budget,
  Gate,
  Outcome,
  PublishMode,
  PullRequest,
  Stage,
  Status,
  StrategyName,
  Timers,
} from './task.ts';

/** What is fixed when a task starts, with the operator's defaults filled in. */
export interface TaskSetup {
  repo: string;
  baseRef: string | null;
  strategy: StrategyName;
  review: Gate[];
  reviewers: string[];
  timers: Timers;
  /** Tries that a step gets when it meets passing faults. */
  tries: number;
  repairAttempts: number;
}

/** The part of the workflow's state that the database mirrors for lists and pages. */
export interface Progress {
  stage: Stage;
  status: Status;
  outcome: Outcome | null;
  revision: number;
  live: LiveRevisions;
  title: string;
  base: Base | null;
  baseBehind: number | null;
  model: string | null;
  publish: PublishMode;
  budget: Budget;
  blocked: Blocked | null;
  branch: string | null;
  commit: string | null;
  pullRequest: PullRequest | null;
  waitingSince: number | null;
}

/** A run of the checks, reduced to what the repair loop compares. */
export interface Verdict {
  /** The blob that holds each check's result. */
  report: string;
  syntaxErrors: number;
  failed: number;
  skipped: number;
  findings: number;
  /** Equal for two runs that fail in the same way. */
  fingerprint: string;
}

export interface Attempt {
  change: string;
  verdict?: Verdict;
}

/** Code that is under way. It outlives a block, so that `resume` pays for nothing twice. */
export interface Draft {
  /** The change that the next edits go on top of; null starts from the base. */
  amends: string | null;
  attempts: Attempt[];
  /** Set where a person supplied or chose the change. */
  sender?: Sender;
  onlyChecks?: string[];
}

export interface Approval {
  revision: number;
  at: number;
  /** Null for an approval by policy. */
  sender: Sender | null;
}

export interface TaskState extends Progress {
  id: string;
  setup: TaskSetup;
  draft: Draft;
  /** The change of the live code revision. */
  change: string | null;
  approval: Approval | null;
  /** A prompt size, in tokens, that the model server has shown to be its real limit. */
  promptLimit: number | null;
  /** What awaits review, as Markdown for the Temporal UI. */
  preview: string;
  reminders: number;
  fates: Fate[];
  /** Orders the writes to the database, across continue-as-new and reset too. */
  version: number;
  site: Site;
}

/** What the workflow knows of the installation that it runs in. */
export interface Site {
  pageUrl: string;
  temporalAddress: string;
  /** Setting one that the server does not have would stop the workflow. */
  hasSearchAttributes: boolean;
}
