import type { NamedAttachment } from '../../contracts/attachments.ts';
import type { AgentSession } from '../../contracts/state.ts';
import type { AgentProgress, AgentStepInput } from '../../contracts/steps.ts';
import type { Ending } from '../../lib/agent/loop.ts';
import type { Role } from '../../lib/agent/roles/role.ts';
import type { Transcript } from '../../lib/agent/transcript.ts';
import type { ModelStep } from '../../lib/config/model-schema.ts';
import type { Abilities } from '../../lib/prompts/agent.ts';
import type { FittedPrompt } from '../../lib/prompts/layout.ts';
import type { Step } from '../common/step.ts';

/** A transcript with what a task adds to it. */
export interface TaskTranscript extends Transcript {
  /** The change that the agent was first given to work on. */
  amends: string | null;
  /** The paths whose projects are set up for it. */
  paths: string[];
  /** The sandbox that ran its last command. */
  sandboxId?: string;
  attachments?: NamedAttachment[];
  /** What it has been told. Missing in the transcripts of format 1. */
  briefed?: {
    premise: string;
    base: string;
    /** The newest event whose feedback it has had. */
    heard: number;
    /** The size of prompt that its opening was made for. */
    tokens: number;
    canRun: boolean;
    /** The blob of the MCP tools that it has, where any are allowed. */
    toolset?: string;
    /** A hash of the repository's lessons. */
    lessons?: string;
  };
}

/** A role's part in a task: how the agent is briefed, and what happens with its result. */
export interface Assignment {
  /** Sent as `X-Hula-Step`. */
  name: string;
  modelStep: ModelStep;
  /** For the timeline. */
  doing: string;
  /** An earlier conversation goes on only while this is the same. */
  premise: string;
  /** Whether its files are the task's change, and not an experiment. */
  keepsFiles: boolean;
  needsSandbox: boolean;
  /** Whether it runs no command, even where one could run. */
  isReadOnly?: boolean;
  role(abilities: Abilities): Role;
  /** The files to start from, and the paths whose projects are set up. */
  start(): Promise<{ tree?: string; paths: string[] }>;
  /** `underWay` is given where the opening replaces that of a conversation. */
  opening(abilities: Abilities, tokens: number, underWay?: TaskTranscript): Promise<FittedPrompt>;
  /** What an earlier conversation is told, beside the feedback, as it is taken up again. */
  handOver(earlier: AgentSession, transcript: TaskTranscript): Promise<string>;
  conclude(session: AgentSession, ending: Ending): Promise<AgentProgress>;
}

export type Assign = (step: Step, input: AgentStepInput) => Assignment;
