import { ServerError } from '../errors.ts';
import type { Reply } from '../messages.ts';
import type { Protocol } from './protocol.ts';
import { readStart } from './transport.ts';

const MIB = 1024 * 1024;

/** A model or a server that never stops would otherwise fill the worker's memory. */
const MOST = {
  /** One JSON body, or one event of a stream. */
  messageBytes: 8 * MIB,
  /** A stream spends a few hundred bytes on each token. */
  streamBytes: 64 * MIB,
  /** All that is kept of a stream, reasoning and signatures included. */
  replyBytes: 16 * MIB,
  writtenCharacters: 2_000_000,
  calls: 1_000,
};

const UNENDING = `it sent more than ${MOST.messageBytes / MIB} MiB without finishing a message`;

/** Fills the reply, and returns the body as it came. */
export async function readResponse(
  response: Response,
  protocol: Protocol,
  reply: Reply,
  onChunk?: (chunk: Uint8Array) => void,
): Promise<string> {
  const type = response.headers.get('content-type') ?? '';
  if (type.includes('html')) {
    await response.body?.cancel();
    throw new ServerError('It answered with a web page, not a completion.', 404);
  }
  if (!type.includes('json')) return readStream(response, protocol, reply, onChunk);

  const body = await readStart(response, MOST.messageBytes);
  if (body.length > MOST.messageBytes) throw new Error(UNENDING);
  const text = new TextDecoder().decode(body);
  protocol.reader(reply).absorb([JSON.parse(text)].flat()[0]);
  return text;
}

async function readStream(
  { body }: Response,
  protocol: Protocol,
  reply: Reply,
  onChunk?: (chunk: Uint8Array) => void,
): Promise<string> {
  const reader = protocol.reader(reply);
  const chunks: Uint8Array[] = [];
  let [received, lastEventAt, measuredAt] = [0, 0, 0];

  // An SDK scans an unfinished line again with each chunk, so chunks are held back until one ends a line.
  async function* lines(): AsyncGenerator<Uint8Array> {
    let passed = 0;
    for await (const chunk of body ?? []) {
      chunks.push(chunk);
      onChunk?.(chunk);
      received += chunk.length;
      if (received - lastEventAt > MOST.messageBytes) throw new Error(UNENDING);
      if (!chunk.includes(0x0a) && !chunk.includes(0x0d)) continue;
      yield Buffer.concat(chunks.slice(passed));
      passed = chunks.length;
    }
    if (passed < chunks.length) yield Buffer.concat(chunks.slice(passed));
  }

  function isTooLong(): boolean {
    if (reply.writtenCharacters > MOST.writtenCharacters || reply.calls.length > MOST.calls) return true;
    if (received - measuredAt < 2 * MIB) return false;
    measuredAt = received;
    return received > MOST.streamBytes || JSON.stringify(reply).length > MOST.replyBytes;
  }

  for await (const piece of protocol.transport.events(new Response(lines()))) {
    lastEventAt = received;
    reader.absorb(piece);
    if (!isTooLong()) continue;
    // A reply that was cut off is never acted on, so only its text is kept, for the timeline.
    Object.assign(reply, {
      finishReason: 'length',
      calls: [],
      refusal: '',
      native: { ...reply.native, parts: [] },
    });
    break;
  }
  // Half a reply can look whole, as when it ends between two edits.
  const text = Buffer.concat(chunks).toString('utf8');
  reply.finishReason ||= reader.conclude?.(text.slice(-32)) ?? null;
  if (!reply.finishReason) throw new Error('the stream ended before the reply did');
  return text;
}
