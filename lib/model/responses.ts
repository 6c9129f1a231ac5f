import { z } from 'zod';
import type { Reply, Turn } from './messages.ts';
import { errorInAnswer, nativeParts, optionalText, type Protocol, sourceOf } from './protocol.ts';

const itemSchema = z.looseObject({
  type: z.string(),
  call_id: z.string().optional(),
  name: z.string().optional(),
  arguments: z.string().optional(),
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
      input_tokens_details: z.object({ cached_tokens: z.int().nullish() }).nullish(),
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

function inputOf(turn: Turn, source: string): object[] {
  const { text, calls, remark } = turn;
  // The server checks that each piece of reasoning is followed by what it led to, so its items go back whole.
  const native = nativeParts(turn, source).map((item) => {
    const call = calls.find(({ id }) => id === item.call_id);
    return call ? { ...item, arguments: call.arguments } : item;
  });
  const rebuilt = [
    ...(text ? [{ role: 'assistant', content: text }] : []),
    ...calls.map(({ id, name, arguments: input }) => ({
      type: 'function_call',
      call_id: id,
      name,
      arguments: input,
    })),
  ];
  return [
    ...(native.length > 0 ? native : rebuilt),
    ...calls.map(({ id, result }) => ({ type: 'function_call_output', call_id: id, output: result })),
    ...(remark ? [{ role: 'user', content: remark }] : []),
  ];
}

function absorbResponse(
  { status, error, incomplete_details, output, usage }: z.infer<typeof responseSchema>,
  reply: Reply,
): void {
  if (usage) {
    const cachedInput = usage.input_tokens_details?.cached_tokens ?? 0;
    reply.usage = { input: usage.input_tokens, cachedInput, output: usage.output_tokens };
  }
  if (error || status === 'failed') throw errorInAnswer(error ?? 'generation failed');

  // Some gateways stream the items, and leave them out of the last event.
  const items = output?.length ? output : z.array(itemSchema).parse(reply.native.parts);
  const content = items.flatMap((item) => (item.type === 'message' ? (item.content ?? []) : []));
  reply.native.parts = items;
  reply.text = content.map((part) => part.text ?? '').join('');
  reply.refusal = content.map((part) => part.refusal ?? '').join('');
  reply.calls = items
    .filter(({ type }) => type === 'function_call')
    .map((item) => ({ id: item.call_id ?? '', name: item.name ?? '', arguments: item.arguments ?? '' }));
  reply.writtenCharacters ||= reply.text.length;

  const cut = incomplete_details?.reason === 'content_filter' ? 'content_filter' : 'length';
  reply.finishReason = status === 'incomplete' ? cut : 'stop';
}

/** The Responses API, the only one on which OpenAI's current models both reason and call tools. */
export const responses: Protocol = {
  path: '/responses',

  body: ({ model, prompt, wantsJson }) => ({
    input: [
      { role: 'system', content: prompt.system },
      { role: 'user', content: prompt.user },
      ...(prompt.turns ?? []).flatMap((turn) => inputOf(turn, sourceOf(model, 'responses'))),
    ],
    tools: prompt.tools?.map((tool) => ({ type: 'function', ...tool, strict: false })),
    // The conversation is kept here, so that any worker can go on with it.
    store: false,
    include: prompt.tools && ['reasoning.encrypted_content'],
    stream: true,
    temperature: model.temperature,
    text: wantsJson && model.jsonMode ? { format: { type: 'json_object' } } : undefined,
    max_output_tokens: model.maxOutputTokens,
  }),

  absorb(piece, reply) {
    const parsed = pieceSchema.safeParse(piece);
    if (!parsed.success) throw new Error('its answer is not a response');

    const { type, delta, item, response } = parsed.data;
    if (type === 'error') throw errorInAnswer(parsed.data.error ?? piece);
    reply.writtenCharacters += delta?.length ?? 0;
    if (item && type === 'response.output_item.done') reply.native.parts.push(item);
    if (!type || LAST_EVENTS.includes(type)) absorbResponse(response ?? parsed.data, reply);
  },
};
