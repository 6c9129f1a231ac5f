import type { ReasoningEffort } from '../config/model-schema.ts';
import type { Model } from '../config/models.ts';
import { type LoadedImages, messagesOf } from './conversation.ts';
import { isTooLong, ServerError } from './errors.ts';
import { type Api, imagesIn, type Prompt } from './messages.ts';
import { anthropic } from './protocols/anthropic.ts';
import { chat } from './protocols/chat.ts';
import type { Protocol } from './protocols/protocol.ts';
import { responses } from './protocols/responses.ts';
import { EFFORT_PARAMETERS, type Quirk, type Quirks, quirksNamedIn } from './quirks.ts';

export const PROTOCOLS: Record<Api, Protocol> = { chat, responses, messages: anthropic };

/** Another agent's request. */
export interface Relayed {
  api: Api;
  body: Record<string, unknown>;
  headers: Record<string, string>;
  /** Gets a streamed answer as it comes. */
  onChunk(chunk: Uint8Array): void;
}

export interface ModelRequest {
  model: Model;
  prompt: Prompt;
  images?: LoadedImages;
  wantsJson: boolean;
  taskId: string;
  step: string;
  /** Sent in place of the prompt. */
  relayed?: Relayed;
  signal?: AbortSignal;
}

export interface Built {
  api: Api;
  body: Record<string, unknown>;
  /** Names the server, model and protocol, which together own a reply's native parts. */
  source: string;
}

export function effortOf({ reasoningEffort }: Model, quirks: Quirks): ReasoningEffort | undefined {
  return reasoningEffort ?? (quirks.has('asks-to-reason') ? 'medium' : undefined);
}

export function isEffortRefused(quirks: Quirks): boolean {
  return EFFORT_PARAMETERS.some((parameter) => quirks.has(parameter));
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Objects are merged, and null takes a parameter out. */
function merge(body: Record<string, unknown>, extra: Record<string, unknown>): Record<string, unknown> {
  const merged = { ...body };
  for (const [name, value] of Object.entries(extra)) {
    const own = body[name];
    if (value === null) delete merged[name];
    else merged[name] = isRecord(own) && isRecord(value) ? merge(own, value) : value;
  }
  return merged;
}

export function buildRequest(request: ModelRequest, quirks: Quirks): Built {
  const { model, prompt, images = new Map(), relayed, wantsJson, taskId } = request;
  const isMoved = model.api === 'chat' && quirks.has('needs-responses') && !quirks.has('no-responses');
  const api = relayed?.api ?? (isMoved ? 'responses' : model.api);
  const source = `${api} ${model.baseUrl} ${model.model}`;
  const finish = (body: Record<string, unknown>): Built => ({
    api,
    source,
    body: { ...merge(body, relayed && api !== model.api ? {} : model.extraBody), model: model.model },
  });
  if (relayed) return finish(relayed.body);

  const parameters = PROTOCOLS[api].body({
    model,
    quirks,
    wantsJson,
    system: prompt.system,
    messages: messagesOf(prompt, source, quirks, images),
    tools: prompt.tools,
    effort: quirks.has('no-responses') && prompt.tools ? undefined : effortOf(model, quirks),
    cacheKey: taskId,
  });
  const isSent = ([name, value]: [string, unknown]): boolean =>
    value !== undefined && !quirks.has(name as Quirk);
  return finish(Object.fromEntries(Object.entries(parameters).filter(isSent)));
}

/** The quirk that a refusal shows, if it would make the request a different one. */
export function findQuirk(error: unknown, request: ModelRequest, quirks: Quirks): Quirk | undefined {
  if (!(error instanceof ServerError) || request.relayed || isTooLong(error)) return undefined;
  const { status = 400, message, code = '', parameter } = error;
  const { api, body } = buildRequest(request, quirks);
  if ([404, 405].includes(status) && api !== request.model.api) return 'no-responses';
  // Local servers answer 500 for what a model's template refuses, and OpenRouter 404 for what no provider offers.
  if (![400, 404, 422, 500].includes(status)) return undefined;

  const isRefusal = status === 400 || status === 422;
  const sent = JSON.stringify(body);
  const named = quirksNamedIn(`${message} ${code}`, parameter);
  return named
    .filter((quirk) => isRefusal || ['no-images', 'strict-order'].includes(quirk))
    .filter((quirk) => quirk !== 'max_tokens' || api !== 'messages')
    .find((quirk) => JSON.stringify(buildRequest(request, new Set([...quirks, quirk])).body) !== sent);
}

/** What the reviewer is told of a request that had to do without something. */
export function warningsOf({ model, prompt, relayed }: ModelRequest, quirks: Quirks): string[] {
  if (relayed) return [];
  const blindness = quirks.has('no-images') ? 'it cannot see images' : 'its server refused an image';
  const unseen = quirks.has('no-images') || quirks.has('bad-image') ? imagesIn(prompt) : [];
  const isEffortLost =
    (model.reasoningEffort && isEffortRefused(quirks)) || (prompt.tools && quirks.has('no-responses'));
  return [
    ...unseen.map(({ name }) => `${model.model} was not shown the image ${name}: ${blindness}.`),
    ...(isEffortLost
      ? [
          `The server refused the reasoning effort ${effortOf(model, quirks)}, so ${model.model} runs at its own default.`,
        ]
      : []),
  ];
}
