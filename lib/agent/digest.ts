import { oneLine, shorten } from '../../contracts/wording.ts';
import { type ToolCall, type Turn, textOf } from '../model/messages.ts';
import { clip } from '../system/clip.ts';

const THOUGHT_CHARACTERS = 800;
const COMMAND_CHARACTERS = 1_500;
const OUTPUT_CHARACTERS = 500;

export function commandOf({ name, arguments: given }: ToolCall): string | undefined {
  const command = name === 'shell' ? JSON.parse(given).command : undefined;
  return typeof command === 'string' ? command.trim() : undefined;
}

/** What an agent said and ran, with no model. `withReads` adds a line for each of its other calls. */
export function digestOf(turns: Turn[], characters: number, { withReads = false } = {}): string {
  const describe = (call: Turn['calls'][number]): string[] => {
    const command = commandOf(call);
    if (!command) return withReads ? [`${call.name} ${shorten(oneLine(call.arguments), 150)}`] : [];
    return [`$ ${clip(command, COMMAND_CHARACTERS)}`, clip(textOf(call.result), OUTPUT_CHARACTERS, 0.3)];
  };
  const lines = turns.flatMap(({ text, calls }) =>
    calls.length > 0 ? [shorten(text, THOUGHT_CHARACTERS), ...calls.flatMap(describe)] : [],
  );
  return clip(lines.filter(Boolean).join('\n'), characters, 0.2);
}
