import type { Abilities } from '../../prompts/agent.ts';
import { ask } from '../tools/ask.ts';
import { FILE_TOOLS, SANDBOX_TOOLS } from '../tools/index.ts';
import { screenshot } from '../tools/screenshot.ts';
import type { Tool } from '../tools/tool.ts';

/** The tools that every role has beside its own. */
export function commonTools({ canRun, canAsk }: Abilities): Tool[] {
  return [...FILE_TOOLS, ...(canRun ? [...SANDBOX_TOOLS, screenshot] : []), ...(canAsk ? [ask] : [])];
}
