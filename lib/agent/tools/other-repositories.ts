import { BlockingError, TransientError } from '../../system/errors.ts';
import { type Tool, type ToolContext, ToolRefused } from './tool.ts';

export const READING_TOOLS = ['search', 'find', 'view', 'rank', 'log', 'blame'];

export interface OtherRepository {
  name: string;
  open(): Promise<Pick<ToolContext, 'mirror' | 'files' | 'baseCommit'>>;
}

/** Gives a tool that only reads the argument `repo`. Nothing is written or run in another repository. */
export function acrossRepositories(tool: Tool, own: string, others: OtherRepository[]): Tool {
  if (others.length === 0 || ['submit', 'ask'].includes(tool.name)) return tool;
  const names = [own, ...others.map(({ name }) => name)];
  const repo = { type: 'string', enum: names, description: `The repository to read; by default ${own}` };
  const namedIn = (input: unknown): string => String(Object(input).repo || own);

  if (!READING_TOOLS.includes(tool.name))
    return {
      ...tool,
      async run(input, context) {
        if (namedIn(input) === own) return tool.run(input, context);
        throw new ToolRefused(`${tool.name} works only in ${own}. The other repositories can only be read.`);
      },
    };

  return {
    ...tool,
    parameters: { ...tool.parameters, properties: { ...Object(tool.parameters.properties), repo } },
    describe: (input) =>
      `${tool.describe(input)}${names.indexOf(namedIn(input)) > 0 ? ` in ${namedIn(input)}` : ''}`,
    async run(input, context) {
      // A model that forgot `repo` would take a miss here for one in the repository that it meant.
      if (namedIn(input) === own) return runUnder(own, tool, input, context);
      const other = others.find(({ name }) => name === namedIn(input));
      if (!other) throw new ToolRefused(`repo is one of: ${names.join(', ')}.`);

      // A part can do its own work while another repository is out of reach.
      const opened = await other.open().catch((error) => {
        const isLasting = error instanceof BlockingError && !(error instanceof TransientError);
        throw isLasting ? new ToolRefused(`${other.name} cannot be read. ${error.message}`) : error;
      });
      return runUnder(other.name, tool, input, { ...context, ...opened, sandbox: undefined });
    },
  };
}

async function runUnder(
  name: string,
  tool: Tool,
  input: unknown,
  context: ToolContext,
): ReturnType<Tool['run']> {
  const heading = `In ${name}:\n`;
  const result = await tool.run(input, { ...context, room: context.room - heading.length });
  return { ...result, text: heading + result.text };
}
