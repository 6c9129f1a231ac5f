import { shorten } from '../../contracts/wording.ts';
import { prefixesOf } from './conversation.ts';
import { classifyFailure, isUnparsedCall, ServerError } from './errors.ts';
import type { Reply } from './messages.ts';
import { readResponse } from './protocols/read-response.ts';
import { type Quirk, type Quirks, quirksOf, remember } from './quirks.ts';
import {
  buildRequest,
  effortIn,
  effortOf,
  findQuirk,
  type ModelRequest,
  PROTOCOLS,
  warningsOf,
} from './request.ts';
import { reasoningTokensOf } from './tokens.ts';

/** A failure comes with what had arrived by then, because that costs tokens too. */
export interface Outcome {
  reply: Reply;
  failure?: Error;
  /** What the failure shows of the server. With it, another try may work. */
  quirk?: Quirk;
}

/** Makes one request. */
export async function attempt(request: ModelRequest, quirks: Quirks): Promise<Outcome> {
  const { model, prompt, signal, relayed } = request;
  const built = buildRequest(request, quirks);
  const { api, body, source } = built;
  const protocol = PROTOCOLS[api];
  const reply: Reply = {
    text: '',
    calls: [],
    native: { source, parts: [] },
    refusal: '',
    finishReason: null,
    writtenCharacters: 0,
    usage: null,
    hasBegun: false,
  };

  try {
    const own = { 'X-Hula-Task': request.taskId, 'X-Hula-Step': request.step };
    const headers = { ...relayed?.headers, ...model.headers, ...own };
    const response = await protocol.transport.post(model, { path: protocol.path, body, headers, signal });
    reply.hasBegun = true;
    const text = await readResponse(response, protocol, reply, relayed?.onChunk);
    if (relayed) reply.raw = { type: response.headers.get('content-type') ?? '', body: text };
    signal?.throwIfAborted();
  } catch (error) {
    if (isUnparsedCall(error) && !relayed) {
      const text = shorten(error.message, 300);
      return { reply: { ...reply, text, calls: [], finishReason: 'unparsed', hasBegun: true } };
    }
    // Another agent has already been passed the start of this answer.
    const quirk = relayed && reply.hasBegun ? undefined : findQuirk(error, request, quirks);
    // A server that refuses inside a 200, before any output, has charged nothing.
    if (error instanceof ServerError && reply.writtenCharacters === 0) reply.hasBegun = false;
    const failure = classifyFailure(error, model, protocol.title, 'tools' in body);
    return { reply, failure, quirk };
  }

  remember(model, quirks);
  reply.warnings = warningsOf(request, quirks, built);
  reply.effort = effortIn(body, effortOf(model, quirks));
  Object.assign(reply.native, {
    prefix: prefixesOf(prompt).at(-1),
    isRestart: quirks.has('stale-reasoning') || undefined,
    inputTokens: reply.usage?.input,
    reasoningTokens: reasoningTokensOf(reply),
  });
  return { reply };
}

/** Asks until the server takes the request. Each try adds a quirk, so the tries are few. */
export async function complete(
  request: ModelRequest,
  send: (quirks: Quirks) => Promise<Outcome> = (quirks) => attempt(request, quirks),
): Promise<Reply> {
  for (const quirks = quirksOf(request.model); ; ) {
    const { reply, failure, quirk } = await send(quirks);
    if (!failure) return reply;
    if (!quirk) throw failure;
    quirks.add(quirk);
  }
}
