import { repoNameOf } from '../../contracts/parts.ts';
import type { AgentSession } from '../../contracts/state.ts';
import type { AgentRole, AgentStepInput } from '../../contracts/steps.ts';
import { commandOf } from '../../lib/agent/digest.ts';
import type { Agent, Conversation } from '../../lib/agent/loop.ts';
import type { Role } from '../../lib/agent/roles/role.ts';
import { mcpRules } from '../../lib/agent/tools/mcp.ts';
import { acrossRepositories } from '../../lib/agent/tools/other-repositories.ts';
import { toolSpecsOf } from '../../lib/agent/transcript.ts';
import { type Model, requireModel } from '../../lib/config/models.ts';
import { redact } from '../../lib/config/secrets.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { listChanges, treeOf } from '../../lib/git/trees.ts';
import type { Toolset } from '../../lib/mcp/toolset.ts';
import { type Prompt, type Reply, type Turn, turnText } from '../../lib/model/messages.ts';
import { estimateTokens } from '../../lib/model/tokens.ts';
import type { Abilities } from '../../lib/prompts/agent.ts';
import type { Blobs } from '../../lib/store/blobs.ts';
import { loadChange, pathsOf, storeChange } from '../../lib/tasks/changes.ts';
import { reposOf } from '../../lib/tasks/parts.ts';
import { coding } from '../code/agent.ts';
import { storeAndShow } from '../code/coding-job.ts';
import { getReply, promptRoom } from '../common/ask.ts';
import { addEvent, mirrorOf, type Step } from '../common/step.ts';
import { reportWarnings } from '../common/warnings.ts';
import { planningGroup } from '../group/assignment.ts';
import { otherRepositoriesOf } from '../group/context.ts';
import { investigating } from '../localize/investigation.ts';
import { reviewing } from '../review/assignment.ts';
import { settingUp } from '../setup/assignment.ts';
import type { Assign, Assignment, TaskTranscript } from './assignment.ts';
import { guidanceDue, pathsNamedIn } from './guidance.ts';
import { AgentSandbox } from './sandbox.ts';
import { loadToolset, serverTools } from './servers.ts';

const ASSIGNMENTS: Record<AgentRole, Assign> = {
  files: investigating,
  plan: (step, input) => (step.task.setup.plansParts ? planningGroup : investigating)(step, input),
  code: coding,
  setup: settingUp,
  review: reviewing,
};

/** Kept for the conversation, however long the issue and the plan are. */
const FEWEST_TURN_TOKENS = 2_000;

export function assignmentOf(step: Step, input: AgentStepInput): Assignment {
  return ASSIGNMENTS[input.role ?? 'code'](step, input);
}

export function loadTranscript({ store }: Step, { transcript }: AgentSession): Promise<TaskTranscript> {
  if (!transcript) throw new Error('The agent has not been briefed.');
  return store.blobs.getJson(transcript);
}

/** The loop's surroundings in one step of a task: its model, budget, sandbox and timeline. */
export class TaskAgent implements Agent {
  readonly assignment: Assignment;
  readonly blobs: Blobs;
  readonly model: Model;
  readonly role: Role;
  readonly tokens: number;
  readonly mostSteps: number;
  /** The last prompt that was sent. */
  prompt: Prompt | undefined;
  private readonly abilities: Abilities;
  private readonly sandbox: AgentSandbox;

  constructor(
    private readonly step: Step,
    private readonly input: AgentStepInput,
    readonly transcript: TaskTranscript,
    private readonly toolset: Toolset,
  ) {
    const { review, evaluation } = step.task.setup;
    this.assignment = assignmentOf(step, input);
    this.abilities = { canRun: transcript.briefed?.canRun ?? true, canAsk: review.length > 0 && !evaluation };
    this.blobs = step.store.blobs.asTranscript(input.taskId);
    this.model = requireModel(step.settings, input.model, this.assignment.modelStep);
    const role = this.assignment.role(this.abilities);
    const others = input.role === 'setup' ? [] : otherRepositoriesOf(step);
    const own = repoNameOf(step.task.setup.repo, reposOf(step.task.setup));
    const tools = role.tools.map((tool) => acrossRepositories(tool, own, others));
    this.role = { ...role, tools: [...tools, ...serverTools(step, input, toolset)] };
    this.tokens = promptRoom(this.model, input);
    this.mostSteps = input.mostSteps;
    this.sandbox = new AgentSandbox(step, input, transcript);
  }

  static async open(step: Step, input: AgentStepInput): Promise<TaskAgent> {
    const transcript = await loadTranscript(step, input.session);
    return new TaskAgent(step, input, transcript, await loadToolset(step, transcript));
  }

  callModel(prompt: Prompt): Promise<Reply> {
    const newest = prompt.turns?.at(-1);
    this.prompt = prompt;
    return getReply(this.step, this.input, {
      step: this.assignment.name,
      wantsJson: false,
      model: this.model,
      prompt,
      abridged: newest && { system: '(The conversation so far, which ends:)', user: turnText(newest) },
    });
  }

  async reopen(): Promise<Prompt> {
    const { step, tokens, transcript } = this;
    const rules = mcpRules(this.toolset);
    const room =
      tokens - estimateTokens(JSON.stringify(toolSpecsOf(this.role)) + rules.join('')) - FEWEST_TURN_TOKENS;
    const underWay = transcript.entries.length > 0 ? transcript : undefined;
    const opening = await this.assignment.opening(this.abilities, room, underWay);
    return reportWarnings(step, { ...opening, system: [opening.system, ...rules].join('\n\n') }, tokens);
  }

  async toolContext(tree: string): ReturnType<Agent['toolContext']> {
    const mirror = mirrorOf(this.step);
    return {
      mirror,
      files: await Snapshot.of(mirror, tree),
      baseCommit: this.input.baseCommit,
      home: this.step.settings.home,
      attachments: this.transcript.attachments,
      sandbox: this.abilities.canRun ? this.sandbox : undefined,
    };
  }

  async guidanceAfter({ transcript, tree }: Conversation, turn: Turn, start: string): Promise<string> {
    const hasRun = tree !== start && turn.calls.some(commandOf);
    const written = hasRun ? pathsOf({ files: await listChanges(mirrorOf(this.step), start, tree) }) : [];
    const paths = [...pathsNamedIn(turn), ...written];
    return paths.length > 0 ? guidanceDue(this.step, this.input, this, transcript, paths) : '';
  }

  redact(text: string): string {
    return redact(text, this.step.settings);
  }

  async report(text: string, call?: { tool: string; output: string }): Promise<void> {
    if (!call) return addEvent(this.step, 'note', text);
    await addEvent(this.step, 'tool-call', text, { ...call, output: await this.blobs.put(call.output) });
  }

  /** Makes the session's files available on this worker. */
  async load({ change, reply, steps }: AgentSession): Promise<Conversation> {
    const { store } = this.step;
    return {
      transcript: this.transcript,
      tree: change ? (await loadChange(store, mirrorOf(this.step), change)).tree : await this.baseTree(),
      reply: reply ? await store.blobs.getJson<Reply>(reply) : null,
      steps,
    };
  }

  /** Stores what has changed, so that any worker can take the next step. */
  async save(session: AgentSession, before: Conversation, after: Conversation): Promise<AgentSession> {
    const transcript = { ...this.transcript, ...after.transcript, sandboxId: this.sandbox.id };
    return {
      ...session,
      transcript: await this.blobs.putJson(transcript),
      change: after.tree === before.tree ? session.change : await this.storeFiles(after.tree),
      reply:
        after.reply === before.reply ? session.reply : after.reply && (await this.blobs.putJson(after.reply)),
      steps: after.steps,
    };
  }

  private async storeFiles(tree: string): Promise<string | null> {
    const { step, input } = this;
    if (tree === (await this.baseTree())) return null;
    return this.assignment.keepsFiles
      ? storeAndShow(step, input, mirrorOf(step), tree)
      : storeChange(step.store, mirrorOf(step), input.baseCommit, tree);
  }

  private async baseTree(): Promise<string> {
    const mirror = mirrorOf(this.step);
    await mirror.ensureCommit(this.input.baseCommit);
    return treeOf(mirror, this.input.baseCommit);
  }
}
