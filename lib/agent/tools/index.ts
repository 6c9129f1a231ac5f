import { EditRefused } from '../../edit/replace.ts';
import { create } from './create.ts';
import { edit } from './edit.ts';
import { find } from './find.ts';
import { install } from './install.ts';
import { search } from './search.ts';
import { shell } from './shell.ts';
import { submit } from './submit.ts';
import { type Observation, type Tool, type ToolContext, ToolRefused } from './tool.ts';
import { view } from './view.ts';

export const FILE_TOOLS: Tool[] = [search, find, view, edit, create];
export const SANDBOX_TOOLS: Tool[] = [shell, install];
/** As the SWE-agent paper has them. */
export const PAPER_TOOLS: Tool[] = [search, find, view, edit, create, shell, install];
export const TOOLS: Tool[] = [...PAPER_TOOLS, submit];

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
