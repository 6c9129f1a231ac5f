import type { CommandOutcome } from './commands.ts';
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

/** An issue in a tracker. */
export interface Ticket {
  connection: string;
  id: string;
  key: string;
  url: string;
  project: string;
  /** A hash of its text at the start. */
  version: string;
  /** The label or comment that started the task. */
  cause?: string;
}

/** What is fixed when a task starts, with the operator's defaults filled in. */
export interface TaskSetup {
  repo: string;
  baseRef: string | null;
  ticket: Ticket | null;
  /** The evaluation that it is a trial of. */
  evaluation: string | null;
  /** Whether anyone is to be told of its gates, in a tracker or by a webhook. */
  isAnnounced: boolean;
  strategy: StrategyName;
  review: Gate[];
  reviewers: string[];
  /** The gates that the requester may not approve, under any of their accounts. */
  barred: { gates: Gate[]; actors: string[] } | null;
  timers: Timers;
  /** Tries that a step gets when it meets passing faults. */
  tries: number;
  repairAttempts: number;
  agentSteps: number;
  candidates: number;
  files: string[] | null;
  failingTests: string[];
  checks: string[] | null;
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
  /** The blob that holds the results of the test checks, if any ran. */
  tests: string | null;
  hasReproducer: boolean;
}

/** The search for a test that fails before a change and passes after it. */
export interface Evidence {
  reproduction: string;
  /** Whether that test is the one that the change was held to from the start. */
  mendsReproducer: boolean;
}

export interface Attempt {
  change: string;
  verdict?: Verdict;
  evidence?: Evidence;
  /** For a candidate: what it is once normalised, and how many samples gave this very tree. */
  ballot?: { key: string; samples: number };
  votes?: number;
}

/** Where an agent stands. Any worker can go on from here. */
export interface AgentSession {
  transcript: string | null;
  /** The files as they are now. Null while they are as in the base. */
  change: string | null;
  /** A reply that is paid for and has not been acted on. */
  reply: string | null;
  /** Steps since the agent was last given work. */
  steps: number;
  /** The results of the checks that it is working on, if any. */
  report: string | null;
}

/** Work that is under way. It outlives a block, so that `resume` pays for nothing twice. */
export interface Draft {
  /** The change that the next edits go on top of; null starts from the base. */
  amends: string | null;
  /** Set where a reviewer has asked for amendments, so that interrupted work is built on. */
  isAmendment?: boolean;
  /** Set once the work stands on the branch as it is now. */
  isCaughtUp?: boolean;
  attempts: Attempt[];
  /** Set where a person supplied or chose the change. */
  sender?: Sender;
  /** Set where the task's strategy cannot be used. */
  hasFallenBack?: boolean;
  session?: AgentSession;
  /** The files as an agent left them when it was cut short. */
  unfinished?: string | null;
  /** Blobs of the results of single steps, by name. Null is a step that gave nothing. */
  results?: Record<string, string | null>;
}

export interface Approval {
  revision: number;
  at: number;
}

export interface TaskState extends Progress {
  id: string;
  setup: TaskSetup;
  draft: Draft;
  /** The change of the live code revision. */
  change: string | null;
  approval: Approval | null;
  /** The code revision that was pushed last. */
  pushed: number | null;
  /** The files that were given at the start stand in for a search only once. */
  hasHadFiles: boolean;
  /** Once there is a branch: the commits that the work under way stands on. */
  parents: string[] | null;
  /** The checks that a person chose. Null is all of them. */
  checks: string[] | null;
  /** A prompt size, in tokens, that the model server has shown to be its real limit. */
  promptLimit: number | null;
  /** What awaits review, as Markdown for the Temporal UI. */
  preview: string;
  reminders: number;
  fates: CommandOutcome[];
  /** Orders the writes to the database, across continue-as-new and reset too. */
  version: number;
  site: Installation;
}

/** What the workflow knows of the installation that it runs in. */
export interface Installation {
  pageUrl: string;
  temporalAddress: string;
  /** Setting one that the server does not have would stop the workflow. */
  hasSearchAttributes: boolean;
}
