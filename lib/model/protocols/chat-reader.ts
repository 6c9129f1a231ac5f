import { z } from 'zod';
import { ServerError } from '../errors.ts';
import type { Reply, TokenUsage } from '../messages.ts';
import { CallAssembler } from './chat-calls.ts';
import { optionalCount, optionalText, type Reader } from './protocol.ts';

type Block = Record<string, unknown>;

const callSchema = z.object({
  index: optionalCount,
  id: optionalText,
  function: z.object({ name: optionalText, arguments: z.unknown().optional() }).nullish(),
  extra_content: z.unknown().optional(),
});

const blocks = z.array(z.looseObject({})).nullish().catch(null);

const messageSchema = z.object({
  content: z.union([z.string(), z.array(z.object({ type: optionalText, text: optionalText }))]).nullish(),
  tool_calls: z.array(callSchema).nullish(),
  refusal: optionalText,
  reasoning: optionalText,
  reasoning_content: optionalText,
  reasoning_details: blocks,
  thinking_blocks: blocks,
});

const usageSchema = z.object({
  prompt_tokens: z.int().nonnegative(),
  completion_tokens: z.int().nonnegative(),
  total_tokens: optionalCount,
  prompt_cache_hit_tokens: optionalCount,
  cache_creation_input_tokens: optionalCount,
  prompt_tokens_details: z
    .object({ cached_tokens: optionalCount, cache_write_tokens: optionalCount })
    .nullish(),
  completion_tokens_details: z.object({ reasoning_tokens: optionalCount }).nullish(),
});

/** A chunk of a stream, or a whole reply from a server that does not stream. */
const pieceSchema = z.object({
  error: z.unknown().optional(),
  system_fingerprint: optionalText,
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
  usage: usageSchema.nullish().catch(null),
});

function usageOf(usage: z.infer<typeof usageSchema>): TokenUsage {
  const { prompt_tokens: input, prompt_tokens_details: details } = usage;
  return {
    input,
    cachedInput: details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
    cacheWrite: details?.cache_write_tokens ?? usage.cache_creation_input_tokens ?? 0,
    // Gemini counts its thinking only in the total.
    output: Math.max(usage.completion_tokens, (usage.total_tokens ?? 0) - input),
  };
}

/** One signed block is streamed in many pieces, with the signature last. It is valid only as a whole. */
function joinBlock(joined: Block[], piece: Block): void {
  const last = joined.at(-1);
  const field = ['text', 'summary', 'thinking'].find(
    (name) => typeof (piece[name] ?? last?.[name]) === 'string',
  );
  const isSame = last && last.type === piece.type && last.index === piece.index && !('data' in piece);
  if (!isSame || !field || (last.signature && piece[field])) {
    joined.push({ ...piece });
    return;
  }
  const text = `${last[field] ?? ''}${piece[field] ?? ''}`;
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), {
    [field]: text,
  });
}

/** Reasoning goes back in the field that it came in. Returns how long it is. */
function absorbReasoning(message: z.infer<typeof messageSchema>, extras: Block): number {
  const { reasoning, reasoning_content, reasoning_details } = message;
  for (const field of ['reasoning_details', 'thinking_blocks'] as const) {
    for (const piece of message[field] ?? []) {
      extras[field] ??= [];
      joinBlock(extras[field] as Block[], piece);
    }
  }
  for (const field of ['reasoning', 'reasoning_content'] as const)
    if (message[field]) extras[field] = `${extras[field] ?? ''}${message[field]}`;
  // OpenRouter sends the same text both ways.
  if (extras.reasoning_details) delete extras.reasoning;
  return (reasoning ?? reasoning_content ?? reasoning_details?.map(({ text }) => text).join('') ?? '').length;
}

export function readChat(reply: Reply): Reader {
  const assembler = new CallAssembler(reply.calls);
  const { parts } = reply.native;
  const extras: Block = {};
  parts.push(extras);
  let isOllama = false;

  function absorbMessage(message: z.infer<typeof messageSchema>): void {
    const { content, tool_calls, refusal } = message;
    const text = Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
    reply.text += text;
    reply.refusal += refusal ?? '';
    reply.writtenCharacters += text.length + absorbReasoning(message, extras);
    reply.hasReasoned ||=
      Object.keys(extras).length > 0 ||
      (Array.isArray(content) && content.some(({ type }) => type === 'thinking'));

    for (const { index = null, id, function: part, extra_content } of tool_calls ?? []) {
      const given = part?.arguments ?? '';
      const input = typeof given === 'string' ? given : JSON.stringify(given);
      const call = assembler.add({ index, id: id ?? '', name: part?.name?.trim() ?? '', arguments: input });
      const place = reply.calls.lastIndexOf(call) + 1;
      parts[place] = extra_content ? { extra_content } : (parts[place] ?? {});
      reply.writtenCharacters += input.length;
    }
  }

  return {
    absorb(piece) {
      const parsed = pieceSchema.safeParse(piece);
      if (!parsed.success) throw new Error('its answer is not a chat completion');

      const { choices, usage, error, system_fingerprint } = parsed.data;
      const [choice] = choices ?? [];
      isOllama ||= system_fingerprint === 'fp_ollama';
      if (usage) {
        reply.usage = usageOf(usage);
        reply.hasReasoned ||=
          !!usage.completion_tokens_details?.reasoning_tokens || reply.usage.output > usage.completion_tokens;
      }

      const failure =
        error ?? choice?.error ?? (choice?.finish_reason === 'error' ? 'generation failed' : undefined);
      if (failure) throw new ServerError(failure);
      absorbMessage(choice?.delta ?? choice?.message ?? {});
      reply.finishReason = choice?.finish_reason || reply.finishReason;
    },

    conclude(ending) {
      if (/data: ?\[DONE\]\s*$/.test(ending)) return 'stop';
      if (isOllama)
        throw new ServerError('the stream just ended, which from Ollama means "error parsing tool call"');
      return null;
    },
  };
}
