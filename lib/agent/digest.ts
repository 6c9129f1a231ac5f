import { oneLine, shorten } from '../../contracts/wording.ts';
import { type ToolCall, type Turn, textOf } from '../model/messages.ts';
import { clip } from '../system/clip.ts';

const THOUGHT_CHARACTERS = 800;
const READ_CHARACTERS = 150;
/** Of a command and of its output, the most generous that fits is taken. */
const DETAIL_CHARACTERS = [6_000, 3_000, 1_500, 500];
const CHANGING_TOOLS = ['edit', 'create', 'move', 'delete', 'install'];

export function commandOf({ name, arguments: given }: ToolCall): string | undefined {
  const command = name === 'shell' ? JSON.parse(given).command : undefined;
  return typeof command === 'string' ? command.trim() : undefined;
}

/** What an agent said, changed and ran, with no model. `withReads` adds a line for each of its other calls. */
export function digestOf(turns: Turn[], characters: number, { withReads = false } = {}): string {
  const describe = (call: Turn['calls'][number], detail: number): string[] => {
    const command = commandOf(call);
    if (command) return [`$ ${clip(command, detail * 2)}`, clip(textOf(call.result), detail, 0.3)];
    if (CHANGING_TOOLS.includes(call.name)) return [`${call.name} ${clip(call.arguments, detail)}`];
    return withReads ? [`${call.name} ${shorten(oneLine(call.arguments), READ_CHARACTERS)}`] : [];
  };

  let digest = '';
  for (const detail of DETAIL_CHARACTERS) {
    digest = turns
      .filter(({ calls }) => calls.length > 0)
      .flatMap(({ text, calls }) => [
        shorten(text, THOUGHT_CHARACTERS),
        ...calls.flatMap((call) => describe(call, detail)),
      ])
      .filter(Boolean)
      .join('\n');
    if (digest.length <= characters) break;
  }
  return clip(digest, characters, 0.2);
}

/** The lines that an agent chose to look at, where it did not open the whole file. */
export function linesViewedIn(turns: Turn[]): { path: string; line: number; endLine: number }[] {
  return turns
    .flatMap(({ calls }) => calls)
    .flatMap(({ name, result }) => {
      const heading = name === 'view' ? /^(.+), lines (\d+)-(\d+) of (\d+):\n/.exec(textOf(result)) : null;
      const [, path = '', first, last, total] = heading ?? [];
      return heading && !(first === '1' && last === total)
        ? { path, line: Number(first), endLine: Number(last) }
        : [];
    });
}
