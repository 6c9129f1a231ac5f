import type { ReasoningEffort } from '../../config/model-schema.ts';
import { type AssistantMessage, cachePoints, type LoadedPart, type Message } from '../conversation.ts';
import { readMessage } from './anthropic-reader.ts';
import { anthropicSdk } from './anthropic-sdk.ts';
import { CACHE_MARKER, type Protocol, type RequestOptions } from './protocol.ts';

type Block = Record<string, unknown>;

/** The API insists on a limit, which the thinking counts towards. Every Claude since 3.7 allows this one. */
const USUAL_OUTPUT_TOKENS = 32_000;
const SHORT_OUTPUT_TOKENS = 8_192;
const SMALLEST_BUDGET = 1_024;
const BUDGETS: Record<Exclude<ReasoningEffort, 'none'>, number> = {
  minimal: SMALLEST_BUDGET,
  low: 2_048,
  medium: 8_192,
  high: 16_384,
  xhigh: 24_576,
  max: 24_576,
};

function blockOf(part: LoadedPart): Block {
  return part.type === 'text'
    ? part
    : { type: 'image', source: { type: 'base64', media_type: part.mediaType, data: part.data } };
}

function replyBlocks({ text, calls, native }: AssistantMessage): Block[] {
  const uses = calls.map(({ id, name, arguments: input }) => ({
    type: 'tool_use',
    id,
    name,
    input: JSON.parse(input),
  }));
  // Thinking is signed in its place among the other blocks.
  const blocks =
    native.length > 0
      ? native.map((block): Block => (block.type === 'tool_use' ? (uses.shift() ?? block) : block))
      : [{ type: 'text', text }, ...uses];
  return blocks.filter((block: Block) => block.type !== 'text' || String(block.text).trim());
}

function blocksOf(message: Message): Block[] {
  if (message.role === 'assistant') return replyBlocks(message);
  const content = message.parts.map(blockOf);
  return message.role === 'tool' ? [{ type: 'tool_result', tool_use_id: message.id, content }] : content;
}

/** The results of a step, and any remark after them, are one message of the user. */
function anthropicMessages({
  messages,
  tools,
  quirks,
}: RequestOptions): { role: string; content: Block[] }[] {
  // A prompt with no tools is sent once, and a write to the cache costs extra.
  const marked = tools && !quirks.has('no-cache-markers') ? cachePoints(messages) : new Set();
  const merged: { role: string; content: Block[] }[] = [];
  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const content = blocksOf(message).map((block, index, all) =>
      marked.has(message) && index === all.length - 1 ? { ...block, ...CACHE_MARKER } : block,
    );
    const last = merged.at(-1);
    if (last?.role === role) last.content.push(...content);
    else merged.push({ role, content });
  }
  return merged;
}

function thinkingOf({ effort, quirks, model }: RequestOptions, maxTokens: number): Block {
  const { temperature } = model;
  if (effort === 'none') return { thinking: { type: 'disabled' }, temperature };
  if (!effort || quirks.has('thinking') || quirks.has('thinking-paused')) return { temperature };
  if (!quirks.has('thinking-budget'))
    return {
      thinking: { type: 'adaptive' },
      output_config: { effort: effort === 'minimal' ? 'low' : effort },
    };

  const budget_tokens = Math.min(BUDGETS[effort], Math.floor(maxTokens * 0.75));
  return budget_tokens < SMALLEST_BUDGET ? { temperature } : { thinking: { type: 'enabled', budget_tokens } };
}

/** Anthropic's Messages API, the only one on which Claude both caches and keeps its thinking. */
export const anthropic: Protocol = {
  title: 'Messages',
  path: '/messages',
  transport: anthropicSdk,
  lastEvent: /message_delta|message_stop/,
  reader: readMessage,

  body(options) {
    const { model, system, tools, quirks } = options;
    const usual = quirks.has('short-replies') ? SHORT_OUTPUT_TOKENS : USUAL_OUTPUT_TOKENS;
    const max_tokens = model.maxOutputTokens ?? Math.min(usual, Math.floor(model.contextTokens / 3));
    return {
      system,
      messages: anthropicMessages(options),
      tools: tools?.map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: parameters,
      })),
      stream: true,
      max_tokens,
      ...thinkingOf(options, max_tokens),
    };
  },
};
