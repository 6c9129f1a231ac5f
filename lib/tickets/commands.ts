import { oneLine, shorten } from '../../contracts/wording.ts';
import type { Connection } from '../config/schema.ts';
import type { Person } from '../services/service.ts';

/** The ids of commands that came as comments start with this, so that a refusal is answered there. */
export const FROM_COMMENT = 'comment:';

export interface TypedCommand {
  /** In lower case. `/hula` alone is `start`. */
  verb: string;
  /** All that follows it, the comment's further lines included. */
  text: string;
}

/** A command starts a line, outside quotes and code blocks. It may be in the backticks that it was copied with. */
export function readCommand(comment: string): TypedCommand | undefined {
  const lines = comment
    .replace(/<!--.*?-->/gs, '')
    .replaceAll('\u00a0', ' ')
    .split(/\r?\n/);
  let fence: string | undefined;
  for (const [index, line] of lines.entries()) {
    const mark = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark;

    const match = fence
      ? null
      : /^\/hula(?:\s+([^\s.!,:]+)[.!,:]?)?(?=\s|$)(.*)$/i.exec(
          line.replace(/^ {0,3}(?:`(\/[^`]+)`)?/, '$1').trimEnd(),
        );
    if (match)
      return {
        verb: match[1]?.toLowerCase() ?? 'start',
        text: [match[2], ...lines.slice(index + 1)].join('\n').trim(),
      };
  }
  return undefined;
}

/** Takes the first word off a text, if it is one of these. */
export function takeWord<Word extends string>(
  text: string,
  words: readonly Word[],
): [Word | undefined, string] {
  const [first = '', bare = ''] = /^`?([\w-]+)`?[:,.]?(?:\s+|$)/.exec(text) ?? [];
  const word = words.find((candidate) => candidate.toLowerCase() === bare.toLowerCase());
  return [word, word ? text.slice(first.length) : text];
}

export function actorOf(connection: Connection, { name, id }: Person): string {
  return `${shorten(oneLine(name) || id, 120)} (${connection.name})`;
}
