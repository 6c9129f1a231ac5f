import type { AgentRole, AgentStepInput } from '../../contracts/steps.ts';
import { mcpTool } from '../../lib/agent/tools/mcp.ts';
import { type Tool, ToolRefused } from '../../lib/agent/tools/tool.ts';
import type { McpRole } from '../../lib/config/mcp-schema.ts';
import { allowedTools } from '../../lib/mcp/access.ts';
import { ServerFailure } from '../../lib/mcp/failure.ts';
import { callTool, type ToolResult } from '../../lib/mcp/results.ts';
import { gatherTools, NO_TOOLS, type ServerTool, type Toolset } from '../../lib/mcp/toolset.ts';
import { addEvent, type Step } from '../common/step.ts';
import type { TaskTranscript } from './assignment.ts';

const ROLES: Record<AgentRole, McpRole> = {
  files: 'investigate',
  plan: 'investigate',
  code: 'code',
  setup: 'setup',
  review: 'review',
};

/** Of the room that a prompt has beyond the least, what the servers' tools may take. */
const TOOLS_SHARE = 0.25;

/** A trial could find its answer in the team's tools, and the other strategies stay as they were published. */
function allowedNow({ settings, task }: Step, { role = 'code' }: AgentStepInput): Map<string, string[]> {
  const { repo, evaluation, strategy } = task.setup;
  return evaluation || strategy !== 'agent' ? new Map() : allowedTools(settings, repo, ROLES[role]);
}

export async function loadToolset({ store }: Step, { briefed }: TaskTranscript): Promise<Toolset> {
  return briefed?.toolset ? store.blobs.getJson(briefed.toolset) : NO_TOOLS;
}

/** Settles the tools for the steps until the next briefing, and warns the reviewer of those that are missing. */
export async function renewToolset(
  step: Step,
  input: AgentStepInput,
  transcript: TaskTranscript,
  spareTokens: number,
): Promise<{ toolset: Toolset; blob?: string }> {
  const allowed = allowedNow(step, input);
  if (allowed.size === 0) return { toolset: NO_TOOLS };

  const { failures, ...toolset } = await gatherTools(step.settings, allowed, {
    known: (await loadToolset(step, transcript)).tools,
    tokens: spareTokens * TOOLS_SHARE,
    signal: step.signal,
  });
  for (const { server, tools, cause } of toolset.gaps) {
    const failure = cause === 'unreachable' ? failures.get(server) : undefined;
    const why =
      cause === 'unknown'
        ? `The MCP server ${server} lacks tools that hula.yml lists.`
        : `Not all tools of the MCP server ${server} fit in the model's window.`;
    await warn(step, `${failure?.message ?? why} The agent works without its ${tools.join(', ')}.`);
    // Warnings are posted on tickets, where a server's log has no place.
    if (failure?.detail) await addEvent(step, 'note', failure.inFull);
  }
  return { toolset, blob: await step.store.blobs.asTranscript(input.taskId).putJson(toolset) };
}

export function serverTools(step: Step, input: AgentStepInput, { tools }: Toolset): Tool[] {
  return tools.map((tool) =>
    mcpTool(tool, (given) => {
      if (allowedNow(step, input).get(tool.server)?.includes(tool.tool)) return callOnce(step, tool, given);
      throw new ToolRefused(`The operator no longer allows ${tool.spec.name}.`);
    }),
  );
}

/** A step makes one call. Its result is stored at once, so that another try at the step does not ask again. */
async function callOnce(step: Step, tool: ServerTool, given: Record<string, unknown>): Promise<ToolResult> {
  const { store, settings, task, signal } = step;
  const blobs = store.blobs.asTranscript(task.id);
  const key = `mcp:${step.key}`;
  const stored = await store.claims.find(task.id, key);
  if (stored) return blobs.getJson(stored);

  const result = await callTool(settings, tool, given, signal).catch(async (error): Promise<ToolResult> => {
    if (!(error instanceof ServerFailure)) throw error;
    await warn(step, `${error.message} A call of ${tool.tool} gave the agent no result.`);
    return { text: `${error.inFull}\nGo on without this result, and say so if it matters.`, images: [] };
  });
  await store.claims.setIfAbsent(task.id, key, await blobs.putJson(result));
  return result;
}

function warn(step: Step, text: string): Promise<void> {
  return addEvent(step, 'note', text, { isWarning: true });
}
