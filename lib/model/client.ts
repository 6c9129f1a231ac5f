import OpenAI, { APIError } from 'openai';
import { Stream } from 'openai/streaming';
import { z } from 'zod';
import { toMilliseconds } from '../../contracts/fields.ts';
import type { Model } from '../config/models.ts';
import { OPTIONAL_PARAMETERS, type Parameter, sortFailure } from './errors.ts';
import { modelFetch } from './transport.ts';

/** A model that never stops would otherwise fill the worker's memory. */
const LONGEST_REPLY = 2_000_000;
const LONGEST_CALL_MS = 60 * 60_000;

export interface Prompt {
  system: string;
  user: string;
}

export interface ModelRequest {
  prompt: Prompt;
  wantsJson: boolean;
  taskId: string;
  step: string;
  /** Parameters that this server is known to refuse. */
  refused: ReadonlySet<Parameter>;
  signal?: AbortSignal;
}

export interface Reply {
  text: string;
  refusal: string;
  finishReason: string | null;
  /** How much the model wrote, its reasoning included. It is the estimate where no usage is reported. */
  writtenCharacters: number;
  usage: { input: number; cachedInput: number; output: number } | null;
  /** Whether the server began to answer, and so has charged for the prompt. */
  hasBegun: boolean;
}

const optionalText = z.string().nullish().catch(null);
const messageSchema = z.object({
  content: z.union([z.string(), z.array(z.object({ text: optionalText }))]).nullish(),
  refusal: optionalText,
  reasoning: optionalText,
  reasoning_content: optionalText,
});

/** A chunk of a stream, or a whole reply from a server that does not stream. */
const pieceSchema = z.object({
  error: z.unknown().optional(),
  choices: z
    .array(
      z.object({
        delta: messageSchema.nullish(),
        message: messageSchema.nullish(),
        finish_reason: optionalText,
        error: z.unknown().optional(),
      }),
    )
    .nullish(),
  usage: z
    .object({
      prompt_tokens: z.int().nonnegative(),
      completion_tokens: z.int().nonnegative(),
      prompt_tokens_details: z.object({ cached_tokens: z.int().nullish() }).nullish(),
    })
    .nullish()
    .catch(null),
});

function requestBody(model: Model, { prompt, wantsJson, refused }: ModelRequest): Record<string, unknown> {
  const isOpenAi = /(^|\.)(openai|azure)\.com$/.test(new URL(model.baseUrl).hostname);
  const capNames: Parameter[] = isOpenAi
    ? ['max_completion_tokens', 'max_tokens']
    : ['max_tokens', 'max_completion_tokens'];
  const capName = capNames.find((name) => !refused.has(name)) ?? 'max_tokens';

  const optional = Object.entries({
    stream: true,
    stream_options: refused.has('stream') ? undefined : { include_usage: true },
    temperature: model.temperature,
    response_format: wantsJson && model.jsonMode ? { type: 'json_object' } : undefined,
    [capName]: model.maxOutputTokens,
  }).filter(([name, value]) => value !== undefined && !refused.has(name as Parameter));

  const messages = [
    { role: 'system', content: prompt.system },
    { role: 'user', content: prompt.user },
  ];
  return { model: model.model, messages, ...Object.fromEntries(optional) };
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
    fetch: modelFetch(toMilliseconds(model.timeout)),
  });
}

/** Makes one request. A failure comes with what had arrived by then, because that costs tokens too. */
export async function complete(
  model: Model,
  request: ModelRequest,
): Promise<{ reply: Reply; failure?: Error }> {
  const reply: Reply = {
    text: '',
    refusal: '',
    finishReason: null,
    writtenCharacters: 0,
    usage: null,
    hasBegun: false,
  };
  const body = requestBody(model, request);
  const client = connect(model);

  try {
    const headers = { 'X-Hula-Task': request.taskId, 'X-Hula-Step': request.step };
    const response = await client
      .post('/chat/completions', { body, headers, signal: request.signal })
      .asResponse();
    reply.hasBegun = true;
    await readResponse(response, client, reply);
    request.signal?.throwIfAborted();
    return { reply };
  } catch (error) {
    return {
      reply,
      failure: sortFailure(
        error,
        model,
        OPTIONAL_PARAMETERS.filter((name) => name in body),
      ),
    };
  }
}

async function readResponse(response: Response, client: OpenAI, reply: Reply): Promise<void> {
  const type = response.headers.get('content-type') ?? '';
  if (type.includes('html')) {
    throw APIError.generate(
      404,
      undefined,
      'It answered with a web page, not a completion.',
      response.headers,
    );
  }
  if (type.includes('json')) {
    absorb([await response.json()].flat()[0], reply);
    return;
  }

  // The SDK keeps the stream's last word to itself.
  let tail = '';
  const watched = response.body?.pipeThrough(
    new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        tail = (tail + Buffer.from(chunk.subarray(-32)).toString('latin1')).slice(-32);
        stream.enqueue(chunk);
      },
    }),
  );

  for await (const piece of Stream.fromSSEResponse(new Response(watched), new AbortController(), client)) {
    absorb(piece, reply);
    if (reply.writtenCharacters > LONGEST_REPLY) {
      reply.finishReason = 'length';
      break;
    }
  }
  // Half a reply can look whole, as when it ends between two edits.
  if (!reply.finishReason && !/data: ?\[DONE\]\s*$/.test(tail))
    throw new Error('the stream ended before the reply did');
}

function absorb(raw: unknown, reply: Reply): void {
  const parsed = pieceSchema.safeParse(raw);
  if (!parsed.success) throw new Error('its answer is not a chat completion');

  const { choices, usage, error } = parsed.data;
  const [choice] = choices ?? [];
  if (usage) {
    const cachedInput = usage.prompt_tokens_details?.cached_tokens ?? 0;
    reply.usage = { input: usage.prompt_tokens, cachedInput, output: usage.completion_tokens };
  }

  const failure =
    error ?? choice?.error ?? (choice?.finish_reason === 'error' ? 'generation failed' : undefined);
  if (failure) {
    throw new APIError(
      undefined,
      typeof failure === 'object' ? failure : { message: failure },
      undefined,
      undefined,
    );
  }

  const { content, refusal, reasoning, reasoning_content } = choice?.delta ?? choice?.message ?? {};
  const text = Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
  reply.text += text;
  reply.refusal += refusal ?? '';
  reply.writtenCharacters += text.length + (reasoning ?? reasoning_content ?? '').length;
  reply.finishReason = choice?.finish_reason ?? reply.finishReason;
}
