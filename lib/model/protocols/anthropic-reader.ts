import { z } from 'zod';
import { ServerError } from '../errors.ts';
import type { Reply, ToolCall } from '../messages.ts';
import { optionalCount, optionalText, type Reader } from './protocol.ts';

const blockSchema = z.looseObject({
  type: z.string(),
  id: optionalText.optional(),
  name: optionalText.optional(),
});
type Block = z.infer<typeof blockSchema>;

const messageSchema = z.object({
  content: z.array(blockSchema).nullish(),
  stop_reason: optionalText,
  usage: z
    .object({
      input_tokens: optionalCount,
      cache_read_input_tokens: optionalCount,
      cache_creation_input_tokens: optionalCount,
      output_tokens: optionalCount,
    })
    .nullish(),
});

const STREAMED_FIELDS = ['text', 'thinking', 'signature'] as const;

/** An event of a stream, or else a whole message. */
const pieceSchema = messageSchema.extend({
  type: optionalText,
  error: z.unknown().optional(),
  index: optionalCount,
  message: messageSchema.optional(),
  content_block: blockSchema.optional(),
  delta: z
    .object({
      text: optionalText,
      thinking: optionalText,
      signature: optionalText,
      partial_json: optionalText,
      stop_reason: optionalText,
    })
    .optional(),
});

const FINISH_REASONS: Record<string, string> = {
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  refusal: 'content_filter',
};

export function readMessage(reply: Reply): Reader {
  const open = new Map<unknown, { block: Block; call?: ToolCall }>();
  const counts = {
    input_tokens: 0,
    cache_read_input_tokens: 0,
    cache_creation_input_tokens: 0,
    output_tokens: 0,
  };

  function start(block: Block, index: unknown): void {
    const input = Object.keys(block.input ?? {}).length > 0 ? JSON.stringify(block.input) : '';
    const call =
      block.type === 'tool_use'
        ? { id: block.id ?? '', name: block.name ?? '', arguments: input }
        : undefined;
    open.set(index, { block, call });
    reply.native.parts.push(block);
    if (call) reply.calls.push(call);
    if (block.type === 'text') reply.text += block.text ?? '';
    reply.hasReasoned ||= block.type.endsWith('thinking');
  }

  /** Each count is a running total, and an event may leave some out. */
  function count(usage: NonNullable<z.infer<typeof messageSchema>['usage']>): void {
    for (const name of Object.keys(counts) as (keyof typeof counts)[])
      counts[name] = usage[name] || counts[name];
    const { cache_read_input_tokens: cachedInput, cache_creation_input_tokens: cacheWrite } = counts;
    const input = counts.input_tokens + cachedInput + cacheWrite;
    reply.usage = { input, cachedInput, cacheWrite, output: counts.output_tokens };
  }

  return {
    absorb(piece) {
      const parsed = pieceSchema.safeParse(piece);
      if (!parsed.success) throw new Error('its answer is not a message');

      const { type, error, index, content_block, delta } = parsed.data;
      if (error || type === 'error') throw new ServerError(error ?? piece);
      const { content, usage, stop_reason } = parsed.data.message ?? parsed.data;
      if (usage) count(usage);
      for (const [place, block] of (content ?? []).entries()) start(block, place);
      if (content_block) start(content_block, index);

      const { block, call } = open.get(index) ?? {};
      if (delta && block) {
        for (const field of STREAMED_FIELDS)
          if (delta[field]) block[field] = `${block[field] ?? ''}${delta[field]}`;
        if (call) call.arguments += delta.partial_json ?? '';
        reply.text += delta.text ?? '';
        reply.writtenCharacters += (delta.text ?? delta.thinking ?? delta.partial_json ?? '').length;
      }
      const reason = delta?.stop_reason ?? stop_reason;
      if (reason) reply.finishReason = FINISH_REASONS[reason] ?? 'stop';
    },
  };
}
