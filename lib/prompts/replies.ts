import { jsonrepair } from 'jsonrepair';
import type { z } from 'zod';
import { validate } from '../../contracts/validation.ts';

/** A reply that cannot be used. `correction` is what the model is told when it is asked again. */
export class UnusableReply extends Error {
  readonly correction: string;

  constructor(reason: string, correction = reason) {
    super(reason);
    this.correction = correction;
  }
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

const MOST_STARTS = 30;

/** The stretches of a reply that may be its JSON: from each opening bracket to the one that closes it. */
function* jsonCandidates(reply: string): Generator<string> {
  let from = 0;
  for (let starts = 0; starts < MOST_STARTS; starts++) {
    const offset = reply.slice(from).search(/\{\s*["'\w/]|\[\s*["{]/);
    if (offset < 0) return;

    const start = from + offset;
    let depth = 0;
    let end = reply.length;
    for (const token of reply.slice(start).matchAll(/"(?:[^"\\]|\\.)*"|[{}[\]]/gs)) {
      if (token[0] === '{' || token[0] === '[') depth += 1;
      if (token[0] === '}' || token[0] === ']') depth -= 1;
      if (depth > 0) continue;
      end = start + token.index + 1;
      break;
    }
    yield reply.slice(start, end);
    from = depth > 0 ? start + 1 : end;
  }
}

/** Reads JSON that may be fenced, wrapped in prose, or a little broken. The last that fits is the answer. */
export function readJson<T>(reply: string, schema: z.ZodType<T>): T {
  const results = [...jsonCandidates(reply)].flatMap((candidate) => {
    try {
      return [validate(schema, JSON.parse(jsonrepair(candidate)))];
    } catch {
      return [];
    }
  });

  const result = results.findLast(({ ok }) => ok) ?? results[0];
  if (result?.ok) return result.value;
  const fault = result ? `its JSON has the wrong shape (${result.message})` : 'it holds no readable JSON';
  throw new UnusableReply(fault, `${fault}. Answer with the JSON object alone.`);
}
