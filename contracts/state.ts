import type { CommandOutcome } from './commands.ts';
import type { Base, LiveRevisions, StopReason } from './content.ts';
import type { Sender } from './events.ts';
import type { Inquiry } from './inquiries.ts';
import type { Priority } from './priority.ts';
import type { StrategyParts } from './strategies.ts';
import type {
  Blocked,
  Budget,
  Gate,
  IndependentApproval,
  NewTask,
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
  /** Hashes of its text and its files at the start. */
  version: string;
  /** The label or comment that started the task. */
  cause?: string;
}

/** What a group's parts in one repository are started with. */
export type PartRequest = Omit<NewTask, 'repo' | 'issue' | 'budget'> & { repo: string };

/** What approving a plan starts: all of its parts, or those after the first, which is the task itself. */
export type SplitKind = 'all' | 'rest';

/** What is fixed when a task starts, with the operator's defaults filled in. */
export interface TaskSetup {
  repo: string;
  baseRef: string | null;
  ticket: Ticket | null;
  /** The issue's key at the start. Missing in earlier versions. */
  issueKey?: string | null;
  /** The evaluation that it is a trial of. */
  evaluation: string | null;
  /** Those of its group, where it was started in one. */
  repos?: PartRequest[];
  /** Set for the task that makes a group's overall plan. It has no other stage. */
  plansParts?: boolean;
  /** Whether a tracker or a webhook is notified of its gates. */
  hasNotifications: boolean;
  strategy: StrategyName;
  /** What the strategy was made of at the start, so that a later version can redefine it. */
  parts: StrategyParts;
  review: Gate[];
  /** Set where the files wait at the plan's gate, and have none of their own. */
  filesWithPlan?: boolean;
  /** In a task that is read from the store, these follow `assign`. */
  reviewers: string[];
  independentApproval: IndependentApproval | null;
  timers: Timers;
  /** Tries that a step gets when it meets transient errors. */
  tries: number;
  repairAttempts: number;
  agentSteps: number;
  /** Set where a model reviews the code before its gate: the steps that it may take. */
  reviewSteps?: number;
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
  /** Missing in earlier versions. */
  priority?: Priority;
  /** Set once `assign` has replaced those of the setup. */
  reviewers?: string[];
  /** The revision of the files, until they are approved together with the plan. */
  pendingFiles?: number;
  /** Of the latest plan. */
  split?: SplitKind;
}

/** A run of the checks, reduced to what the repair loop compares. */
export interface Verdict {
  /** The blob that holds each check's result. */
  report: string;
  syntaxErrors: number;
  failed: number;
  skipped: number;
  findings: number;
  /** How many checks failed on the tests near the change, and so did not count the rest. */
  partial?: number;
  /** Equal for two runs that fail in the same way. */
  fingerprint: string;
  /** The blob that holds the results of the test checks, if any ran. */
  tests: string | null;
  hasReproducer: boolean;
  hasPages?: boolean;
  /** What the checks took, or had taken where their results were known. Missing in earlier versions. */
  milliseconds?: number;
  /** Names a person's request to run the checks again. */
  rerun?: string;
}

/** The search for a test that fails before a change and passes after it. */
export interface ReproductionRef {
  reproduction: string;
  /** Whether the test that was written to choose among candidates passes only with the change, even if it cannot load without. */
  mendsReproducer: boolean;
}

/** The blob of a model's review with the number of its findings and unmet criteria, or why there is none. */
export type AttemptReview = { blob: string; objections: number } | { problem: string };

export interface Attempt {
  change: string;
  verdict?: Verdict;
  evidence?: ReproductionRef;
  /** The blob that says which of its hunks a test protects. */
  protection?: string;
  review?: AttemptReview;
  /** The blob of its screenshots. */
  screenshots?: string;
  /** Once there is a pull request: the blob of what this attempt changes on its branch. */
  push?: string;
  /** For a candidate: what it is once normalised, and how many samples gave this very tree. */
  ballot?: { key: string; samples: number };
  votes?: number;
}

/** An agent's progress. Any worker can go on from here. */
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

/** The latest conversations of the `agent` strategy. They outlive a gate, so that feedback goes on in them. */
export interface Conversations {
  investigation?: AgentSession;
  code?: AgentSession;
}

/** The commits that a change is built on. */
export interface Ancestry {
  /** What its diff is against. */
  base: Base;
  /** Of the commit that it becomes: the base, or the branch's head and what is merged into that. */
  parents: string[];
}

/** A stored change with its ancestry. A tree means nothing on other parents, so they are never set apart. */
export interface ChangeRef extends Ancestry {
  blob: string;
}

/** The work on the current stage. It outlives a block, so that `resume` pays for nothing twice. */
export interface Draft {
  /** The change that the first attempt is written on top of; null starts from the base. */
  readonly amends: string | null;
  /** Whether a reviewer asked for changes to the work so far, and not for a fresh start. */
  readonly isAmendment: boolean;
  /** Whether the work is on the pull request's branch as that is now. */
  readonly isCaughtUp: boolean;
  /** The person who supplied or chose the change. */
  readonly sender: Sender | null;
  readonly attempts: Readonly<Attempt>[];
  /** `hasFallenBack` is set where the model cannot use tools, and writes edit blocks instead. */
  readonly agent: Readonly<{ session: AgentSession | null; hasFallenBack: boolean }>;
  /** The conversation that works out a recipe, before the stage's own work. */
  readonly setupSession?: AgentSession;
  readonly reviewSession?: AgentSession;
  /** Set once a review has gone back to the coder: the attempt that it was of, and the first that answers it. */
  readonly sentBack?: { reviewed: number; stopReason: StopReason; answer: number };
  /** Blobs of the results of single steps, by name. Null is a step that gave nothing. */
  readonly results: Readonly<Record<string, string | null>>;
  /** Blobs of what the model is told when it is asked again, by activity. */
  readonly corrections: Readonly<Record<string, string | null>>;
}

export type OpenInquiry = Inquiry & { commandId: string | null };

export interface Approval {
  revision: number;
  at: number;
}

/** All that a task's workflow carries into its next run. To change it, see `workflows/issue/upgrade.ts`. */
export interface TaskState extends Progress {
  format: 2;
  id: string;
  setup: TaskSetup;
  installation: Installation;
  draft: Draft;
  /** The newest version of the code, whether it is a revision yet or not. */
  change: ChangeRef | null;
  conversations?: Conversations;
  /** How many questions reviewers have asked, and those that wait for an answer. */
  inquiries?: { count: number; open: OpenInquiry[] };
  approval: Approval | null;
  /** The code revision that was pushed last, and what further work on it is built on. */
  pushed: { revision: number; ancestry: Ancestry } | null;
  /** Whether work has gone on after the pull request was opened. */
  hasFurtherRounds: boolean;
  /** The files that were given at the start replace a search only once. */
  hasHadFiles: boolean;
  /** Whether the plan in force is an answer. */
  hasAnswer?: boolean;
  /** `told` is the last news that the group's workflow was woken for, or null if it has yet to be started. */
  group?: { id: string; told: string | null };
  /** Whether anyone has given feedback or made an edit, which may hold a lesson. */
  hasFeedback?: boolean;
  /** Set until the task has a place under `limits.tasksInProgress`. */
  isQueued?: boolean;
  /** Set by `wake`: the pull request and the base are to be polled now. */
  isWoken: boolean;
  /** Missing where a warm-up would gain nothing, and in tasks from before there was one. `last` is what it last ran for. */
  warmUp?: { last: string | null };
  /** The checks that a person chose. Null is all of them. */
  checks: string[] | null;
  /** A prompt size, in tokens, that the model server has shown to be its real limit. */
  promptLimit: number | null;
  /** What awaits review, as Markdown for the Temporal UI. */
  preview: string;
  /** The same for `pendingFiles`. */
  filesPreview?: string;
  reminders: number;
  commandOutcomes: CommandOutcome[];
  /** Orders the writes to the database, across continue-as-new and reset too. */
  recordVersion: number;
}

/** What the workflow knows of the installation that it runs in. */
export interface Installation {
  pageUrl: string;
  temporalAddress: string;
  /** Setting one that the server does not have would stop the workflow. */
  hasSearchAttributes: boolean;
}

/** What a task's first run starts from. */
export interface Opening {
  /** Missing in the histories of format 1. */
  format?: TaskState['format'];
  setup: TaskSetup;
  progress: Progress;
  installation: Installation;
  isQueued?: boolean;
  group?: string;
}
