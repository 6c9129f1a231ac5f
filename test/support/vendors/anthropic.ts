import { httpError } from '../greeter.ts';
import { digest, need, PromptCache, unknownIn, unmarked } from './rules.ts';

const PARAMETERS = 'model system messages tools stream max_tokens temperature thinking output_config';

/** Claude's cache, by the rules of the models that need the longest prompt. */
export function claudeCache() {
  const cache = new PromptCache(4_096, 20);
  return (scope, blocks) => {
    const marks = blocks.flatMap((block, index) => (block.cache_control ? index : []));
    need(marks.length <= 4, 'A maximum of 4 blocks with cache_control may be provided.');
    return cache.use(scope, blocks.map(unmarked), marks);
  };
}

function checkTurns(messages) {
  const ids = new Set();
  need(
    messages[0].role === 'user' && messages.at(-1).role === 'user',
    'The conversation must end with a user message.',
  );
  for (const [index, { role, content }] of messages.entries()) {
    need(
      /^(user|assistant)$/.test(role) && content.length > 0,
      `messages.${index}: must have non-empty content`,
    );
    const idsOf = (blocks, type) =>
      blocks.filter((block) => block.type === type).map((block) => block.id ?? block.tool_use_id);
    const asked = idsOf(messages[index - 1]?.content ?? [], 'tool_use');
    need(
      `${asked}` === `${idsOf(content.slice(0, asked.length), 'tool_result')}` &&
        idsOf(content, 'tool_result').length === asked.length,
      `messages.${index}: tool_use ids were found without tool_result blocks immediately after`,
    );
    for (const block of content.flatMap((outer) => [outer, ...(outer.content ?? [])])) {
      need(
        /^(text|image|thinking|tool_use|tool_result)$/.test(block.type),
        `Input tag '${block.type}' is not expected`,
      );
      if (block.type === 'text')
        need(block.text.trim(), 'text content blocks must contain non-whitespace text');
      if (block.type === 'image')
        need(/^image\/(png|jpeg|gif|webp)$/.test(block.source.media_type), 'Bad image media_type');
      if (block.type !== 'tool_use') continue;
      need(
        /^[\w-]+$/.test(block.id) && !ids.has(block.id),
        'tool_use ids must be unique, and match ^[a-zA-Z0-9_-]+$',
      );
      need(block.input?.constructor === Object, 'tool_use.input: Input should be a valid dictionary');
      ids.add(block.id);
    }
  }
}

/** The Messages API. From 4.7 on a model takes no budget; from 5 on its thinking is bound to what came before. */
export function anthropic(model = 'claude-sonnet-5-5', { isOld = false } = {}) {
  const useCache = claudeCache();
  return {
    profile: { model, api: 'messages' },
    basePath: '/v1',
    path: '/messages',
    keyOf: (headers) => headers['anthropic-version'] && headers['x-api-key'],
    rateLimit: httpError(
      429,
      { type: 'rate_limit_error', message: 'Too many input tokens a minute.' },
      { 'retry-after': '1' },
    ),
    errorBody: (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } }),

    accept({ body, headers }) {
      const { system, tools = [], messages, thinking, output_config } = body;
      const thinks = !!thinking && thinking.type !== 'disabled';
      need(!unknownIn(body, PARAMETERS), `${unknownIn(body, PARAMETERS)}: Extra inputs are not permitted`);
      need(
        body.max_tokens > (thinking?.budget_tokens ?? 0),
        'max_tokens: must be greater than thinking.budget_tokens',
      );
      need(!isOld || thinking?.type !== 'adaptive', 'adaptive thinking is not supported on this model');
      need(!isOld || !output_config, 'This model does not support the effort parameter.');
      need(isOld || thinking?.type !== 'enabled', '"thinking.type.enabled" is not supported for this model.');
      need(
        !(thinks && 'temperature' in body),
        '`temperature` may only be set to 1 when thinking is enabled.',
      );
      need(
        tools.every((tool) => tool.input_schema?.type === 'object'),
        'tools.0.input_schema: Field required',
      );
      checkTurns(messages);

      const last = messages.at(-2)?.content ?? [];
      if (isOld && thinks && last.some(({ type }) => type === 'tool_use'))
        need(
          last[0].type === 'thinking',
          'Expected `thinking` or `redacted_thinking`, but found `tool_use`.',
        );

      const blocks = [...tools, { system }, ...messages.flatMap(({ content }) => content)];
      const sign = (end) =>
        digest([headers['x-api-key'], model, isOld || blocks.slice(0, end).map(unmarked)]);
      const thoughts = [...blocks.entries()].filter(([, { type }]) => type === 'thinking');
      for (const [index, block] of thoughts) {
        need(!block.cache_control, 'thinking.cache_control: Extra inputs are not permitted');
        need(
          block.signature === sign(index) && block.thinking === 'Hm.',
          'Invalid `signature` in `thinking` block',
        );
      }

      const counts = useCache([headers['x-api-key'], thinking, output_config], blocks);
      return (completion) => ({
        counts,
        hasReasoned: thinks,
        keptReasoning: thoughts.length,
        answer: {
          ...completion,
          promptTokens: counts.input - counts.read - counts.written,
          signature: thinks ? sign(blocks.length) : undefined,
          usage: { cache_read_input_tokens: counts.read, cache_creation_input_tokens: counts.written },
        },
      });
    },
  };
}
