import type { AgentStepInput } from '../../contracts/steps.ts';
import type { SandboxAccess } from '../../lib/agent/tools/tool.ts';
import { filesForSandbox } from '../../lib/attachments/read.ts';
import { runInAgentWorkspace, type ShellCommand } from '../../lib/environment/agent/shell.ts';
import type { ShellResult } from '../../lib/environment/agent/workspace.ts';
import type { WorkspaceContext } from '../../lib/environment/context.ts';
import { whyCommandsCannotRun } from '../../lib/environment/sandbox/probe.ts';
import { type Locked, updateLockfiles } from '../../lib/environment/setup/lockfiles.ts';
import { BlockingError } from '../../lib/system/errors.ts';
import { openWorkspaceContext, type Step } from '../common/step.ts';
import type { TaskTranscript } from './assignment.ts';

/** What the tools of one step can do in the task's sandbox. */
export class AgentSandbox implements SandboxAccess {
  /** For the transcript, so that the next step can tell whether it has the same one. */
  id: string | undefined;

  constructor(
    private readonly step: Step,
    private readonly input: AgentStepInput,
    private readonly transcript: TaskTranscript,
  ) {
    this.id = transcript.sandboxId;
  }

  async shell(
    tree: string,
    command: string,
    timeout: string,
  ): Promise<ShellResult & { isReopened: boolean }> {
    const earlier = this.id;
    const result = await this.run({ tree, command, timeout, sandboxId: earlier });
    return { ...result, isReopened: !!earlier && earlier !== this.id };
  }

  async lock(tree: string, command?: string): Promise<Locked> {
    return updateLockfiles(await this.openContext(), tree, command);
  }

  async reinstall(tree: string): Promise<string[]> {
    return (await this.run({ tree, command: ':', timeout: '1m' })).problems;
  }

  private async run(command: ShellCommand): Promise<ShellResult> {
    const result = await runInAgentWorkspace(await this.openContext(), command);
    this.id = result.sandboxId;
    return result;
  }

  private async openContext(): Promise<WorkspaceContext> {
    const { step, input, transcript } = this;
    const problem = await whyCommandsCannotRun(step.settings, step.task.setup.repo);
    if (problem) throw new BlockingError('no-sandbox', problem, 'Fix the sandbox on this worker.');
    const attachments = filesForSandbox(step.store.blobs, step.settings, transcript.attachments ?? []);
    return { ...(await openWorkspaceContext(step, input, transcript.paths)), attachments };
  }
}
