import { fromMarkdown } from 'mdast-util-from-markdown';
import { LIMITS } from '../../contracts/limits.ts';
import { oneLine, shorten } from '../../contracts/wording.ts';
import type { Connection } from '../config/schema.ts';
import { withoutHiddenText } from './hidden-text.ts';
import type { Person } from './service.ts';

export interface TypedCommand {
  /** In lower case. `/hula` alone is `start`. */
  verb: string;
  /** All that follows it, the comment's further lines included. */
  text: string;
  /** The lines above it, unless they only quote someone. */
  preamble?: string;
}

const COMMAND = /^\/hula(?:\s+([^\s.!,:]+)[.!,:]?)?(?=\s|$)(.*)$/i;
/** Copied commands often have backticks. With text after them, only `revise`, `back`, `answer` and `ask` count as commands. */
const IN_BACKTICKS = /^`(\/[^`]+)`$|^`(\/hula\s+(?:revise|back|answer|ask)\b[^`]*)`/i;

/** A command starts a line of the comment's own text: not one in a quote, a list, code or HTML. */
export function readCommand(comment: string): TypedCommand | undefined {
  if (!/\/hula/i.test(comment)) return undefined;
  const text = withoutHiddenText(comment).replaceAll('\u00a0', ' ').replace(/\r\n?/g, '\n');
  const lines = text.split('\n');

  for (const { type, position } of fromMarkdown(text.slice(0, LIMITS.feedback)).children) {
    if (!position || (type !== 'paragraph' && type !== 'heading')) continue;
    for (let index = position.start.line - 1; index < position.end.line; index++) {
      const [match, verb = 'start', rest] =
        COMMAND.exec((lines[index] ?? '').trim().replace(IN_BACKTICKS, '$1$2')) ?? [];
      if (!match) continue;
      const above = lines.slice(0, index);
      return {
        verb: verb.toLowerCase(),
        text: [rest, ...lines.slice(index + 1)].join('\n').trim(),
        preamble: above.some((line) => /^\s*[^\s>]/.test(line)) ? above.join('\n').trim() : undefined,
      };
    }
  }
  return undefined;
}

export function withPreamble(command: TypedCommand | undefined, text: string): string {
  return [command?.preamble, text].filter(Boolean).join('\n\n');
}

/** Splits off the first word, if it is one of `words`. */
export function takeWord<Word extends string>(
  text: string,
  words: readonly Word[],
): [Word | undefined, string] {
  const [first = '', bare = ''] = /^`?([\w-]+)`?[:,.]?(?:\s+|$)/.exec(text) ?? [];
  const word = words.find((candidate) => candidate.toLowerCase() === bare.toLowerCase());
  return [word, word ? text.slice(first.length) : text];
}

/** Display names can be spoofed, so the account id is included. */
export function actorOf(connection: Connection, { name, id }: Person): string {
  const [shown, account] = [shorten(oneLine(name), 50), shorten(oneLine(id), 100)];
  return `${shown && shown !== account ? `${shown} [${account}]` : account} (${connection.name})`;
}
