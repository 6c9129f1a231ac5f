import { EditRefused } from '../../edit/replace.ts';
import { createTool } from './create.ts';
import { deleteTool } from './delete.ts';
import { editTool } from './edit.ts';
import { findTool } from './find.ts';
import { blame, log } from './history.ts';
import { install } from './install.ts';
import { AGENT_LIMITS, PAPER_LIMITS } from './limits.ts';
import { move } from './move.ts';
import { rank } from './rank.ts';
import { searchTool } from './search.ts';
import { shellTool } from './shell.ts';
import { type Observation, type Tool, type ToolContext, ToolRefused } from './tool.ts';
import { viewTool } from './view.ts';

/** Tells the model of only some of a tool's arguments. */
export function offering(tool: Tool, ...names: string[]): Tool {
  const properties = Object.entries(tool.parameters.properties ?? {}).filter(([name]) =>
    names.includes(name),
  );
  return { ...tool, parameters: { ...tool.parameters, properties: Object.fromEntries(properties) } };
}

/** All that need no sandbox. */
export const FILE_TOOLS: Tool[] = [
  ...[searchTool, findTool, viewTool, editTool, createTool].map((make) => make(AGENT_LIMITS)),
  move,
  deleteTool,
  rank,
  log,
  blame,
];
export const SANDBOX_TOOLS: Tool[] = [shellTool(AGENT_LIMITS), install];
/** As the SWE-agent paper has them. */
export const PAPER_TOOLS: Tool[] = [
  offering(searchTool(PAPER_LIMITS), 'text', 'path', 'regex'),
  findTool(PAPER_LIMITS),
  offering(viewTool(PAPER_LIMITS), 'path', 'line'),
  offering(editTool(PAPER_LIMITS), 'path', 'old_text', 'new_text'),
  offering(createTool(PAPER_LIMITS), 'path', 'content'),
  shellTool(PAPER_LIMITS),
  install,
];

/** A refusal is an observation like any other, since the model can act on it. */
export async function useTool(tool: Tool, input: unknown, context: ToolContext): Promise<Observation> {
  try {
    return await tool.run(input, context);
  } catch (error) {
    if (error instanceof ToolRefused || error instanceof EditRefused)
      return { text: `Refused: ${error.message}`, isRefused: true };
    throw error;
  }
}
