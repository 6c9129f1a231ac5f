import OpenAI from 'openai';
import { toMilliseconds } from '../../contracts/fields.ts';
import type { Model } from '../config/models.ts';
import { chat } from './chat.ts';
import { classifyFailure, OPTIONAL_PARAMETERS, type Parameter } from './errors.ts';
import type { Api, Reply } from './messages.ts';
import { type Protocol, type RequestOptions, sourceOf } from './protocol.ts';
import { readResponse } from './read-response.ts';
import { responses } from './responses.ts';
import { modelFetch } from './transport.ts';

const LONGEST_CALL_MS = 60 * 60_000;

export const PROTOCOLS: Record<Api, Protocol> = { chat, responses };

export interface ModelRequest extends RequestOptions {
  taskId: string;
  step: string;
  /** Another agent's request, to be sent in place of the prompt. */
  relayed?: { api: Api; body: Record<string, unknown> };
  signal?: AbortSignal;
}

/** A gateway in front of a current OpenAI model refuses tools on Chat Completions by naming this parameter. */
function apiFor({ model, refused, relayed }: ModelRequest): Api {
  return relayed?.api ?? (refused.has('reasoning_effort') ? 'responses' : model.api);
}

function requestBody(protocol: Protocol, request: ModelRequest): Record<string, unknown> {
  const parameters = Object.entries(request.relayed?.body ?? protocol.body(request));
  const sent = parameters.filter(
    ([name, value]) => value !== undefined && (request.relayed || !request.refused.has(name as Parameter)),
  );
  return { ...Object.fromEntries(sent), model: request.model.model };
}

function connect(model: Model): OpenAI {
  return new OpenAI({
    baseURL: model.baseUrl,
    // The SDK insists on a key, and local servers want none.
    apiKey: model.apiKey ?? 'none',
    defaultHeaders: model.apiKey ? {} : { Authorization: null },
    maxRetries: 0,
    timeout: LONGEST_CALL_MS,
    logLevel: 'off',
    fetch: modelFetch(toMilliseconds(model.timeout), model.proxy),
  });
}

/** Makes one request. A failure comes with what had arrived by then, because that costs tokens too. */
export async function complete(request: ModelRequest): Promise<{ reply: Reply; failure?: Error }> {
  const { model, signal, relayed } = request;
  const api = apiFor(request);
  const protocol = PROTOCOLS[api];
  const reply: Reply = {
    text: '',
    calls: [],
    native: { source: sourceOf(model, api), parts: [] },
    refusal: '',
    finishReason: null,
    writtenCharacters: 0,
    usage: null,
    hasBegun: false,
  };
  const body = requestBody(protocol, request);
  const client = connect(model);

  try {
    const headers = { 'X-Hula-Task': request.taskId, 'X-Hula-Step': request.step };
    const response = await client.post(protocol.path, { body, headers, signal }).asResponse();
    reply.hasBegun = true;
    const text = await readResponse(response, client, protocol, reply);
    if (relayed) reply.raw = { type: response.headers.get('content-type') ?? '', body: text };
    signal?.throwIfAborted();
    return { reply };
  } catch (error) {
    const isChatWithTools = api === 'chat' && 'tools' in body;
    const adaptable = OPTIONAL_PARAMETERS.filter(
      (name) => !relayed && (name in body || (name === 'reasoning_effort' && isChatWithTools)),
    );
    return { reply, failure: classifyFailure(error, model, adaptable, 'tools' in body) };
  }
}
