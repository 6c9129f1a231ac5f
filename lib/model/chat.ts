import { z } from 'zod';
import { isOpenAi } from '../config/models.ts';
import type { Parameter } from './errors.ts';
import type { Reply, Turn } from './messages.ts';
import { errorInAnswer, nativeParts, optionalText, type Protocol, sourceOf } from './protocol.ts';

const callSchema = z.object({
  index: z.int().nonnegative().nullish().catch(null),
  id: optionalText,
  function: z.object({ name: optionalText, arguments: z.unknown().optional() }).nullish(),
  extra_content: z.unknown().optional(),
});

const messageSchema = z.object({
  content: z.union([z.string(), z.array(z.object({ text: optionalText }))]).nullish(),
  tool_calls: z.array(callSchema).nullish(),
  refusal: optionalText,
  reasoning: optionalText,
  reasoning_content: optionalText,
  reasoning_details: z.array(z.unknown()).nullish().catch(null),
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

/** The native parts of a reply here are the extra fields of its message, and then those of each call. */
function messagesOf(turn: Turn, source: string): object[] {
  const { text, calls, remark } = turn;
  const [ofMessage, ...ofCalls] = nativeParts(turn, source);
  const tool_calls = calls.map(({ id, name, arguments: input }, index) => ({
    ...ofCalls[index],
    id,
    type: 'function',
    function: { name, arguments: input },
  }));
  return [
    ...(calls.length > 0 ? [{ ...ofMessage, role: 'assistant', content: text || null, tool_calls }] : []),
    ...(calls.length === 0 && text ? [{ role: 'assistant', content: text }] : []),
    ...calls.map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: result })),
    ...(remark ? [{ role: 'user', content: remark }] : []),
  ];
}

function absorbCall(
  { index, id, function: part, extra_content }: z.infer<typeof callSchema>,
  { calls, native }: Reply,
): void {
  // Some servers give no index, or the same one to every call. A new id or name then marks the start of the next call.
  const atIndex = calls[index ?? -1];
  const isNext = part?.name && (!atIndex || atIndex.arguments.trimEnd().endsWith('}'));
  const known = id ? calls.find((other) => other.id === id) : isNext ? undefined : (atIndex ?? calls.at(-1));
  const call = known ?? { id: id ?? '', name: '', arguments: '' };
  if (!known) calls.push(call);

  const input = part?.arguments ?? '';
  call.name ||= part?.name ?? '';
  call.arguments += typeof input === 'string' ? input : JSON.stringify(input);
  const place = calls.indexOf(call) + 1;
  native.parts[place] = extra_content ? { extra_content } : (native.parts[place] ?? {});
}

function absorbMessage(message: z.infer<typeof messageSchema>, reply: Reply): void {
  const { content, tool_calls, refusal, reasoning, reasoning_content, reasoning_details } = message;
  const text = Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
  reply.text += text;
  reply.refusal += refusal ?? '';
  const details = reasoning_details ?? [];
  const thought = reasoning ?? reasoning_content ?? details.map((detail) => Object(detail).text).join('');
  reply.writtenCharacters += text.length + thought.length;

  const [extras = {}] = reply.native.parts;
  reply.native.parts[0] = extras;
  if (reasoning_content) extras.reasoning_content = `${extras.reasoning_content ?? ''}${reasoning_content}`;
  for (const detail of details) {
    extras.reasoning_details ??= [];
    (extras.reasoning_details as unknown[]).push(detail);
  }

  for (const call of tool_calls ?? []) {
    absorbCall(call, reply);
    reply.writtenCharacters += String(call.function?.arguments ?? '').length;
  }
}

/** Chat Completions, which nearly every server speaks. */
export const chat: Protocol = {
  path: '/chat/completions',

  body({ model, prompt, wantsJson, refused }) {
    const capNames: Parameter[] = isOpenAi(model.baseUrl)
      ? ['max_completion_tokens', 'max_tokens']
      : ['max_tokens', 'max_completion_tokens'];
    return {
      messages: [
        { role: 'system', content: prompt.system },
        { role: 'user', content: prompt.user },
        ...(prompt.turns ?? []).flatMap((turn) => messagesOf(turn, sourceOf(model, 'chat'))),
      ],
      tools: prompt.tools?.map((tool) => ({ type: 'function', function: tool })),
      stream: true,
      stream_options: refused.has('stream') ? undefined : { include_usage: true },
      temperature: model.temperature,
      response_format: wantsJson && model.jsonMode ? { type: 'json_object' } : undefined,
      [capNames.find((name) => !refused.has(name)) ?? 'max_tokens']: model.maxOutputTokens,
    };
  },

  absorb(piece, reply) {
    const parsed = pieceSchema.safeParse(piece);
    if (!parsed.success) throw new Error('its answer is not a chat completion');

    const { choices, usage, error } = parsed.data;
    const [choice] = choices ?? [];
    if (usage) {
      const cachedInput = usage.prompt_tokens_details?.cached_tokens ?? 0;
      reply.usage = { input: usage.prompt_tokens, cachedInput, output: usage.completion_tokens };
    }

    const failure =
      error ?? choice?.error ?? (choice?.finish_reason === 'error' ? 'generation failed' : undefined);
    if (failure) throw errorInAnswer(failure);
    absorbMessage(choice?.delta ?? choice?.message ?? {}, reply);
    reply.finishReason = choice?.finish_reason ?? reply.finishReason;
  },
};
