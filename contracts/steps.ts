import type { CommandName } from './commands.ts';
import type { Base, LiveRevisions, StopReason } from './content.ts';
import type { AgentSession, Attempt, SplitKind } from './state.ts';
import type { Blocked, Budget, StrategyName } from './task.ts';

/** What a step needs from the workflow. Content stays in the database, behind revision numbers. */
export interface StepInput {
  taskId: string;
  baseCommit: string;
  live: LiveRevisions;
}

export interface CheckStepInput extends StepInput {
  /** The checks that a person chose. Null is all of them. */
  chosen: string[] | null;
}

export interface ModelStepInput extends StepInput {
  model: string | null;
  budget: Budget;
  promptLimit: number | null;
  /** The blob that says what was wrong with the last reply, when the model is asked again. */
  correction: string | null;
}

export interface CodeStepInput extends ModelStepInput {
  /** The change that the edits go on top of. */
  amends: string | null;
  /** The results of the checks, when this is a repair. */
  report?: string;
  /** Set where `report` is a model's review instead. */
  isReview?: boolean;
  /** Which of several candidates this is, from 0. */
  sample?: number;
  /** The blob of the test that candidates are held to. */
  reproducer?: string | null;
  /** The files are shown whole, and the model cannot ask for more. */
  isOneShot?: boolean;
}

export type AgentRole = 'files' | 'plan' | 'code' | 'setup' | 'review';

export interface AgentStepInput extends CodeStepInput {
  /** By default `code`. */
  role?: AgentRole;
  session: AgentSession;
  /** A conversation to take up, if the session has none yet. */
  earlier?: AgentSession;
  /** For the coder: the transcript of the investigation, and the blob that describes the checks on the base. */
  investigation?: string | null;
  baseChecks?: string;
  /** For setting up: the blob that says why the tests do not run. */
  diagnosis?: string;
  /** For reviewing: the results of the checks on the change. */
  checked?: string;
  mostSteps: number;
}

/** What a step of an agent came to. With nothing but the session, the agent goes on. */
export interface AgentProgress {
  session: AgentSession;
  /** The blob of the role's result. */
  result?: string;
  /** Of a review: its findings and unmet criteria. */
  objections?: number;
  /** Why this model or worker cannot work with tools. */
  fallback?: string;
  promptLimit?: number;
  blocked?: Blocked;
}

export interface AskAgain {
  cause: 'unusable' | 'wants-more' | 'too-long';
  reason: string;
  correction: string | null;
  promptLimit?: number;
}

/** The blob that holds a usable result, or the reason to ask again. */
export type Answer = { result: string } | { again: AskAgain };

/** A result that is about to become a revision. */
export type Proposal =
  | { kind: 'issue' | 'base' | 'files' | 'plan'; content: string }
  | {
      kind: 'code';
      attempts: Attempt[];
      chosen: number;
      stopReason: StopReason;
      strategy: StrategyName;
      parents: string[];
    };

export interface SavedRevision {
  number: number;
  summary: string;
  preview: string;
  /** A plan that answers the issue, and changes nothing. */
  isAnswer?: boolean;
  split?: SplitKind;
}

/** A person's edit, once it has been checked against the repository. */
export type CheckedEdit =
  | { kind: 'refused'; reason: string }
  | { kind: 'issue'; content: string; title: string }
  | { kind: 'base'; content: string; base: Base; change: string | null }
  | { kind: 'files' | 'plan'; content: string }
  | { kind: 'code'; change: string; checks?: string[] | null };

/** What a connection's workflow is to do for a task. With `readsAgain`, the issue has more once that is done. */
export type Dispatch = { taskId: string; readsAgain?: boolean } & (
  | { start: object; summary?: string; isGroup?: boolean }
  | { signal: string; payload: object }
);

/** A command that was written on a task's pull request. */
export interface PullRequestCommand {
  name: CommandName;
  payload: object;
}

/** What a look at a pull request finds. `news` is feedback on the timeline that no code revision has answered yet. */
export type PullRequestLook =
  'open' | 'merged' | 'closed' | 'news' | { commands: PullRequestCommand[]; hasNews: boolean };
