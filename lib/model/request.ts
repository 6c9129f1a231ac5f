import { isDeepStrictEqual } from 'node:util';
import type { ReasoningEffort } from '../config/model-schema.ts';
import type { Model } from '../config/models.ts';
import { type LoadedImages, messagesOf } from './conversation.ts';
import { isTooLong, ServerError } from './errors.ts';
import { type Api, imagesIn, type Prompt } from './messages.ts';
import { anthropic } from './protocols/anthropic.ts';
import { chat } from './protocols/chat.ts';
import type { Protocol } from './protocols/protocol.ts';
import { responses } from './protocols/responses.ts';
import { EFFORT_PARAMETERS, isBlind, type Quirk, type Quirks, quirksNamedIn } from './quirks.ts';
import { replaceImages } from './relay/images.ts';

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
  if (relayed) {
    const body = Object.entries(isBlind(quirks) ? replaceImages(relayed.body) : relayed.body);
    // Of another agent's parameters, only the effort is ours to choose.
    const isRefused = (name: string): boolean => /^reasoning/.test(name) && quirks.has(name as Quirk);
    return finish(Object.fromEntries(body.filter(([name]) => !isRefused(name))));
  }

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
  if (!(error instanceof ServerError) || isTooLong(error)) return undefined;
  const { status = 400, message, code = '', parameter } = error;
  const { api, body } = buildRequest(request, quirks);
  if ([404, 405].includes(status) && api !== request.model.api && !request.relayed) return 'no-responses';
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

/** The effort that a request asks for, in whichever form. A budget of tokens stands for the one that was wanted. */
export function effortIn(body: Record<string, unknown>, wanted: string | undefined): string | undefined {
  const { reasoning_effort, reasoning, output_config, thinking } = body;
  const field = (object: unknown, name: string): unknown => (isRecord(object) ? object[name] : undefined);
  const effort = reasoning_effort ?? field(reasoning, 'effort') ?? field(output_config, 'effort');
  return effort ? String(effort) : field(thinking, 'budget_tokens') ? wanted : undefined;
}

function unseenIn({ prompt, relayed }: ModelRequest): string[] {
  if (!relayed) return imagesIn(prompt).map(({ name }) => `the image ${name}`);
  return isDeepStrictEqual(relayed.body, replaceImages(relayed.body))
    ? []
    : ['an image that the agent opened'];
}

/** Why a request does not reason as it was meant to, where the reviewer would want to know. */
function whyNoEffort(
  { model, prompt, relayed }: ModelRequest,
  quirks: Quirks,
  { body }: Built,
): string | undefined {
  const wanted = effortOf(model, quirks);
  if (!wanted || wanted === 'none' || effortIn(body, wanted)) return undefined;
  if ((model.reasoningEffort && isEffortRefused(quirks)) || (prompt.tools && quirks.has('no-responses')))
    return `its server refused the reasoning effort ${wanted}, so it runs at its own default`;
  const isCramped =
    !relayed && model.maxOutputTokens && quirks.has('thinking-budget') && model.api === 'messages';
  return isCramped &&
    !quirks.has('thinking-paused') &&
    !isEffortRefused(quirks) &&
    !('thinking' in model.extraBody)
    ? 'maxOutputTokens leaves it no room to think'
    : undefined;
}

/** What the reviewer is told of a request that had to do without something. */
export function warningsOf(request: ModelRequest, quirks: Quirks, built: Built): string[] {
  const { model } = request.model;
  const blindness = quirks.has('no-images') ? 'it cannot see images' : 'its server refused an image';
  const cause = whyNoEffort(request, quirks, built);
  return [
    ...(isBlind(quirks) ? unseenIn(request) : []).map(
      (image) => `${model} was not shown ${image}: ${blindness}.`,
    ),
    ...(cause ? [`${model} does not reason as it was asked to: ${cause}.`] : []),
  ];
}
