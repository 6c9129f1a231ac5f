import { isDeepStrictEqual } from 'node:util';
import { jsonrepair } from 'jsonrepair';
import type { z } from 'zod';
import { validate } from '../../contracts/validation.ts';
import type { Reply } from '../model/messages.ts';

/** A reply that cannot be used. `correction` is what the model is told when it is asked again. */
export class UnusableReply extends Error {
  readonly correction: string;

  constructor(reason: string, correction = reason) {
    super(reason);
    this.correction = correction;
  }
}

export function requireParsed(reply: Reply): Reply {
  if (reply.finishReason !== 'unparsed') return reply;
  throw new UnusableReply(
    `the server could not parse it (${reply.text})`,
    `the server could not parse it (${reply.text}). Keep to the format. A call's arguments must be valid JSON.`,
  );
}

/** Removes reasoning from the start of a reply. The same tags further in may be part of an edit. */
export function withoutThinking(reply: string): string {
  const opened = /^\s*<(think|thinking|reasoning)>/.exec(reply)?.[1];
  // Some chat templates put the opening tag in the prompt, so only the closing one comes back.
  const closing = (opened ? new RegExp(`</${opened}>`) : /^<\/think>[ \t]*$/m).exec(reply);
  if (!closing) return opened ? '' : reply;

  const isInsideEdit = !opened && /^<{5,} ?SEARCH/m.test(reply.slice(0, closing.index));
  return isInsideEdit ? reply : reply.slice(closing.index + closing[0].length);
}

const MOST_CANDIDATES = 1_000;
/** Each of these costs a scan to the end of the reply. */
const MOST_UNCLOSED = 30;

interface Candidate {
  value: unknown;
  /** How far it is set apart from the prose: 2 if it starts a line, plus 1 if it ends one. */
  prominence: number;
}

/** The stretches of a reply that may be its JSON: from each opening bracket to the one that closes it. */
function findCandidates(reply: string): Candidate[] {
  const candidates: Candidate[] = [];
  const opening = /\{\s*["'\w/]|(?<![\w)\]])\[\s*["{]/g;
  let unclosed = 0;

  while (candidates.length < MOST_CANDIDATES && unclosed < MOST_UNCLOSED) {
    const start = opening.exec(reply)?.index;
    if (start === undefined) break;
    const end = findClosing(reply, start);
    const startsLine = /\n[ \t]*(`+\w* *)?$/.test(`\n${reply.slice(Math.max(0, start - 80), start)}`);
    const endsLine = end === undefined || /^[ \t`]*(\r?\n|$)/.test(reply.slice(end));
    candidates.push({
      value: parseLeniently(reply.slice(start, end)),
      prominence: 2 * Number(startsLine) + Number(endsLine),
    });
    if (end === undefined) unclosed += 1;
    opening.lastIndex = end ?? start + 1;
  }
  return candidates;
}

function findClosing(text: string, start: number): number | undefined {
  let depth = 0;
  for (const token of text.slice(start).matchAll(/"(?:[^"\\]|\\.)*"|[{}[\]]/gs)) {
    if (token[0] === '{' || token[0] === '[') depth += 1;
    if (token[0] === '}' || token[0] === ']') depth -= 1;
    if (depth === 0) return start + token.index + 1;
  }
  return undefined;
}

function parseLeniently(json: string): unknown {
  try {
    return JSON.parse(jsonrepair(json));
  } catch {
    return undefined;
  }
}

/** Whether `other` may be the real answer, and `answer` only a remark on it. */
function castsDoubt(other: Candidate, answer: Candidate): boolean {
  if (other.prominence <= answer.prominence) return false;
  return (
    Array.isArray(answer.value) || Object.keys(Object(other.value)).some((key) => key in Object(answer.value))
  );
}

function unusableJson(reason: string): UnusableReply {
  return new UnusableReply(reason, `${reason}. Answer with the JSON object alone.`);
}

/**
 * Reads JSON that may be fenced, wrapped in prose, or a little broken. The prose may quote JSON too, so
 * an object is preferred to a bare list, then what is set apart from the prose, and then what comes last.
 */
export function readJson<T>(reply: string, schema: z.ZodType<T>): T {
  const rank = ({ value, prominence }: Candidate): number => prominence + (Array.isArray(value) ? 0 : 4);
  const candidates = findCandidates(reply)
    .reverse()
    .sort((a, b) => rank(b) - rank(a))
    .map((candidate) => ({ ...candidate, result: validate(schema, candidate.value) }));

  const [answer, second] = candidates.filter(({ result }) => result.ok);
  const malformed = candidates.find((other) => !other.result.ok && (!answer || castsDoubt(other, answer)));
  const { value, result } = malformed ?? answer ?? {};
  if (!result || value === undefined) throw unusableJson('it has no readable JSON');
  if (!result.ok) throw unusableJson(`its JSON has the wrong shape (${result.message})`);

  const isTiedInProse = answer?.prominence === 0 && second && rank(second) === rank(answer);
  if (isTiedInProse && !isDeepStrictEqual(second.value, value))
    throw unusableJson('it has more than one answer');
  return result.value;
}
