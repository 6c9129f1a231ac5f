import { z } from 'zod';
import type { AssistantMessage, LoadedPart, Message } from '../conversation.ts';
import { ServerError } from '../errors.ts';
import type { Reply } from '../messages.ts';
import { openAiSdk } from './openai-sdk.ts';
import { dataUrl, hasImage, joinText, optionalCount, optionalText, type Protocol } from './protocol.ts';

const itemSchema = z.looseObject({
  type: z.string(),
  call_id: z.string().optional(),
  name: z.string().optional(),
  arguments: z.unknown().optional(),
  input: z.unknown().optional(),
  content: z.array(z.looseObject({ text: z.string().optional(), refusal: z.string().optional() })).nullish(),
});

const responseSchema = z.object({
  status: optionalText,
  error: z.unknown().optional(),
  incomplete_details: z.object({ reason: optionalText }).nullish(),
  output: z.array(itemSchema).nullish(),
  usage: z
    .object({
      input_tokens: z.int().nonnegative(),
      output_tokens: z.int().nonnegative(),
      input_tokens_details: z
        .object({ cached_tokens: optionalCount, cache_write_tokens: optionalCount })
        .nullish(),
    })
    .nullish()
    .catch(null),
});

/** An event of a stream, or else a whole response. */
const pieceSchema = responseSchema.extend({
  type: optionalText,
  delta: optionalText,
  item: itemSchema.optional(),
  response: responseSchema.optional(),
});

const LAST_EVENTS = ['response.completed', 'response.incomplete', 'response.failed'];

function outputOf({ text, calls, native }: AssistantMessage): object[] {
  const items = calls.map(({ id, name, arguments: input }) => ({
    type: 'function_call',
    call_id: id,
    name,
    arguments: input,
  }));
  if (native.length === 0) return [...(text ? [{ role: 'assistant', content: text }] : []), ...items];
  // The server checks that each piece of reasoning is followed by what it led to, so its items go back whole.
  return native.map((item) => (item.type === 'function_call' ? { ...item, ...items.shift() } : item));
}

function contentOf(parts: LoadedPart[]): string | object[] {
  if (!hasImage(parts)) return joinText(parts);
  return parts.map((part) =>
    part.type === 'text'
      ? { type: 'input_text', text: part.text }
      : { type: 'input_image', image_url: dataUrl(part), detail: 'auto' },
  );
}

function itemsOf(message: Message): object[] {
  if (message.role === 'assistant') return outputOf(message);
  const content = contentOf(message.parts);
  return [
    message.role === 'tool'
      ? { type: 'function_call_output', call_id: message.id, output: content }
      : { role: 'user', content },
  ];
}

function absorbResponse(
  { status, error, incomplete_details, output, usage }: z.infer<typeof responseSchema>,
  reply: Reply,
): void {
  if (usage) {
    const { input_tokens: input, input_tokens_details: details, output_tokens: output } = usage;
    const [cachedInput, cacheWrite] = [details?.cached_tokens ?? 0, details?.cache_write_tokens ?? 0];
    reply.usage = { input, cachedInput, cacheWrite, output };
  }
  if (error || status === 'failed') throw new ServerError(error ?? 'generation failed');

  // Some gateways stream the items, and leave them out of the last event.
  const items = output?.length ? output : z.array(itemSchema).parse(reply.native.parts);
  const content = items.flatMap((item) => (item.type === 'message' ? (item.content ?? []) : []));
  reply.native.parts = items;
  reply.text = content.map((part) => part.text ?? '').join('');
  reply.refusal = content.map((part) => part.refusal ?? '').join('');
  reply.calls = items
    .filter(({ type }) => type === 'function_call' || type === 'custom_tool_call')
    .map(({ call_id: id = '', name = '', ...item }) => {
      const input = item.arguments ?? item.input ?? '';
      return { id, name, arguments: typeof input === 'string' ? input : JSON.stringify(input) };
    });
  reply.hasReasoned = items.some(({ type }) => type === 'reasoning');
  reply.writtenCharacters ||= reply.text.length;

  const cut = incomplete_details?.reason === 'content_filter' ? 'content_filter' : 'length';
  reply.finishReason = status === 'incomplete' ? cut : 'stop';
}

/** The Responses API, the only one on which OpenAI's current models both reason and call tools. */
export const responses: Protocol = {
  title: 'Responses',
  path: '/responses',
  transport: openAiSdk,
  lastEvent: /response\.(completed|incomplete|failed)/,

  body: ({ model, system, messages, tools, effort, cacheKey, wantsJson }) => ({
    input: [{ role: 'system', content: system }, ...messages.flatMap(itemsOf)],
    tools: tools?.map((tool) => ({ type: 'function', ...tool, strict: false })),
    // The conversation is kept here, so that any worker can go on with it.
    store: false,
    include: tools && ['reasoning.encrypted_content'],
    stream: true,
    temperature: model.temperature,
    reasoning: effort && { effort },
    prompt_cache_key: cacheKey,
    text: wantsJson && model.jsonMode ? { format: { type: 'json_object' } } : undefined,
    max_output_tokens: model.maxOutputTokens,
  }),

  reader: (reply) => ({
    absorb(piece) {
      const parsed = pieceSchema.safeParse(piece);
      if (!parsed.success) throw new Error('its answer is not a response');

      const { type, delta, item, response } = parsed.data;
      if (type === 'error') throw new ServerError(parsed.data.error ?? piece);
      reply.writtenCharacters += delta?.length ?? 0;
      if (item && type === 'response.output_item.done') reply.native.parts.push(item);
      if (!type || LAST_EVENTS.includes(type)) absorbResponse(response ?? parsed.data, reply);
    },
  }),
};
