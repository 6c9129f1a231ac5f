import { createHash } from 'node:crypto';

export class Refusal extends Error {
  constructor(
    readonly said,
    readonly fields = {},
    readonly status = 400,
  ) {
    super(JSON.stringify(said));
  }
}

export function need(holds, ...refusal) {
  if (!holds) throw new Refusal(...refusal);
}

export const digest = (value) =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);
export const tokensOf = (value) => Math.ceil(JSON.stringify(value ?? '').length / 4);
export const unknownIn = (object, known) =>
  Object.keys(object).find((name) => !known.split(' ').includes(name));
export const unmarked = ({ cache_control: _marker, ...block }) => block;

export const sse =
  (chunks, end = '') =>
  (response) =>
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('') + end);

/**
 * A prompt cache. An entry is written only at a marked block, of a prompt with enough tokens up to there.
 * A later prompt reads the longest entry that it begins with, within `lookBack` blocks of one of its own marks.
 */
export class PromptCache {
  entries = new Set();

  constructor(
    readonly fewestTokens,
    readonly lookBack,
  ) {}

  use(scope, blocks, marks) {
    let [hash, tokens] = [digest(scope), 0];
    const prefixes = blocks.map((block) => {
      [hash, tokens] = [digest([hash, block]), tokens + tokensOf(block)];
      return { hash, tokens };
    });
    const isInReach = (index) => marks.some((mark) => mark >= index && mark - index < this.lookBack);
    const read =
      prefixes.findLast(({ hash }, index) => isInReach(index) && this.entries.has(hash))?.tokens ?? 0;
    const stored = marks.map((mark) => prefixes[mark]).filter(({ tokens }) => tokens >= this.fewestTokens);
    for (const entry of stored) this.entries.add(entry.hash);
    return { input: tokens, read, written: Math.max(0, (stored.at(-1)?.tokens ?? 0) - read) };
  }
}
