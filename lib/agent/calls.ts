import { jsonrepair } from 'jsonrepair';
import { oneLine, shorten } from '../../contracts/wording.ts';
import type { Reply, ToolCall } from '../model/messages.ts';
import { requireParsed, UnusableReply } from '../prompts/replies.ts';
import { TOOLS } from './tools/index.ts';
import type { Tool } from './tools/tool.ts';

const MOST_CALLS = 10;

export interface ReadCall extends ToolCall {
  tool: Tool;
  input: object;
}

/** Models let parts of their own format slip into a name, as in `functions.edit` or `edit<|channel|>commentary`. */
function bareName(name: string): string {
  return (
    /^\s*(?:(?:functions|default_api|tools)[.:])?([\w-]+)\s*(?:$|<\||:\d)/.exec(name)?.[1] ?? name
  ).toLowerCase();
}

export function readArguments(text: string): object | undefined {
  const bare =
    text
      .trim()
      .replace(/^```\w*|```$/g, '')
      .trim() || '{}';
  // Fixing arguments that were cut short would make half an edit look whole.
  if (!/\}"?$/.test(bare)) return undefined;
  for (const read of [(json: string) => json, jsonrepair]) {
    try {
      const value = JSON.parse(read(bare));
      const input = typeof value === 'string' ? JSON.parse(value) : value;
      if (input && typeof input === 'object' && !Array.isArray(input)) return input;
    } catch {
      // The next reader may do better.
    }
  }
  return undefined;
}

/** The calls of a reply, with their arguments as valid JSON, which any server accepts in a later request. If one is broken, none is used. */
export function readCalls(reply: Reply): ReadCall[] {
  const { calls, finishReason } = requireParsed(reply);
  if (finishReason === 'length')
    throw new UnusableReply('it was cut off', 'it was cut off. Think less, and make smaller edits.');
  if (calls.length === 0)
    throw new UnusableReply(
      'it calls no tool',
      'it called no tool. Call one, or call submit if you are done.',
    );
  if (calls.length > MOST_CALLS) throw new UnusableReply(`it makes more than ${MOST_CALLS} calls at once`);

  return calls.map((call) => {
    const tool = TOOLS.find(({ name }) => name === bareName(call.name));
    if (!tool) {
      throw new UnusableReply(
        `there is no tool named "${shorten(oneLine(call.name), 60)}". There are: ${TOOLS.map(({ name }) => name).join(', ')}`,
      );
    }
    const input = readArguments(call.arguments);
    if (!input) throw new UnusableReply(`the arguments for ${tool.name} are not a JSON object`);
    return {
      id: call.id,
      name: tool.name,
      arguments: JSON.stringify(input),
      tool,
      input,
    };
  });
}
