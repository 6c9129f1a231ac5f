import { randomUUID } from 'node:crypto';
import { httpError } from '../greeter.ts';
import { claudeCache } from './anthropic.ts';
import { digest, need, sse, tokensOf, unknownIn, unmarked } from './rules.ts';

const assistantsIn = (messages) => messages.filter(({ role }) => role === 'assistant');
const partsIn = (messages) => messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
const hasImage = (messages) => partsIn(messages).some(({ type }) => type === 'image_url');
const whole = ({ name, arguments: input }, index, id = `call_${randomUUID()}`) => ({
  index,
  id,
  type: 'function',
  function: { name, arguments: input },
});
const inOneChunk = (tool_calls) => (tool_calls.length > 0 ? [{ tool_calls }] : []);

/** What every Chat Completions server insists on. */
function checkTurns(messages) {
  let open = [];
  for (const { role, content, tool_calls, tool_call_id } of messages) {
    if (role === 'tool') {
      need(open.includes(tool_call_id), "A message with role 'tool' must answer a preceding 'tool_calls'.");
      need(!hasImage([{ content }]), "Only messages with role 'user' may hold a picture.");
      open = open.filter((id) => id !== tool_call_id);
      continue;
    }
    need(open.length === 0, "'tool_calls' must be followed by a tool message for each id.");
    need(content?.length > 0 || tool_calls?.length > 0, 'A message must have content or tool_calls.');
    open = (tool_calls ?? []).map(({ id }) => id);
    need(new Set(open).size === open.length && open.every(Boolean), 'Duplicate value for tool_call_id.');
    for (const call of tool_calls ?? []) need(JSON.parse(call.function.arguments), 'Invalid arguments.');
  }
  need(open.length === 0 && messages.at(-1).role !== 'assistant', 'Expected last role User or Tool.');
}

/** `respond` checks a request, and gives the deltas of the reasoning and the calls, with what it counted. */
function chat({ model, respond, chunk, ...vendor }) {
  return {
    profile: { model },
    basePath: '/v1',
    path: '/chat/completions',
    rateLimit: httpError(429, { message: 'Too many requests.' }, { 'retry-after': '1' }),
    errorBody: (message, fields) => ({ error: { message, ...fields } }),
    ...vendor,

    accept({ body, headers }) {
      checkTurns(body.messages);
      const { thoughts = [], fragments, usage, ...seen } = respond(body, headers);
      const { counts = { input: tokensOf([body.tools, body.messages]), read: 0 } } = seen;
      return ({ text = '', calls = [] }) => {
        const made = calls.map((call) => ({ ...call, arguments: JSON.stringify(call.arguments) }));
        const finish_reason = calls.length > 0 && !vendor.alwaysStops ? 'tool_calls' : 'stop';
        const chunks = [
          ...[...thoughts, { content: text }, ...fragments(made)].map((delta) => ({ choices: [{ delta }] })),
          { choices: [{ delta: {}, finish_reason }] },
          { choices: [], usage: { prompt_tokens: counts.input, completion_tokens: 20, ...usage } },
        ];
        const answer = sse(
          chunks.map((each) => ({ ...each, ...chunk })),
          'data: [DONE]\n\n',
        );
        return { hasReasoned: thoughts.length > 0, ...seen, counts, answer };
      };
    },
  };
}

/** In front of Claude. The provider's words come under a generic message. */
export function openrouter() {
  const useCache = claudeCache();
  const blocksOf = ({ content, reasoning_details = [], tool_calls = [], tool_call_id }) => [
    ...reasoning_details,
    ...(Array.isArray(content) ? content : content ? [{ type: 'text', text: content }] : []).map((part) => ({
      ...part,
      tool_call_id,
    })),
    ...tool_calls,
  ];
  return chat({
    model: 'anthropic/claude-sonnet-5.5',
    basePath: '/api/v1',
    rateLimit: sse([
      {
        error: { code: 429, message: 'Provider returned error', metadata: { raw: 'Rate-limited upstream.' } },
      },
    ]),
    errorBody: (message) => ({
      error: {
        code: 400,
        message: 'Provider returned error',
        metadata: { raw: JSON.stringify({ error: { message } }) },
      },
    }),
    respond({ tools = [], messages, reasoning_effort, temperature }, { authorization }) {
      need(
        !reasoning_effort || temperature === undefined,
        '`temperature` may only be set to 1 when thinking is enabled.',
      );
      const blocks = [...tools, ...messages.flatMap(blocksOf)];
      const sign = (end) => digest([authorization, blocks.slice(0, end).map(unmarked)]);
      const kept = [...blocks.entries()].filter(([, { type }]) => type === 'reasoning.text');
      for (const [index, { text, signature }] of kept)
        need(signature === sign(index) && text === 'Let me see.', 'Invalid `signature` in `thinking` block');

      const counts = useCache([authorization, reasoning_effort], blocks);
      const pieces = reasoning_effort
        ? [{ text: 'Let me ' }, { text: 'see.' }, { signature: sign(blocks.length) }]
        : [];
      return {
        counts,
        keptReasoning: kept.length,
        usage: { prompt_tokens_details: { cached_tokens: counts.read, cache_write_tokens: counts.written } },
        thoughts: pieces.map((piece) => ({
          reasoning: piece.text,
          reasoning_details: [{ type: 'reasoning.text', format: 'anthropic-claude-v1', index: 0, ...piece }],
        })),
        fragments: (calls) =>
          calls.flatMap((call, index) => [
            { tool_calls: [whole({ ...call, arguments: '' }, index)] },
            { tool_calls: [{ index, function: { arguments: call.arguments } }] },
          ]),
      };
    },
  });
}

/** Errors come in a list, calls have no index, and thinking shows only in the total. */
export const gemini = (model = 'gemini-3.1-pro-preview') =>
  chat({
    model,
    basePath: '/v1beta/openai',
    alwaysStops: true,
    errorBody: (message) => [{ error: { code: 400, message, status: 'INVALID_ARGUMENT' } }],
    rateLimit: (response) => {
      const message = 'You exceeded your current quota, please check your plan and billing details.';
      const error = { code: 429, message, status: 'RESOURCE_EXHAUSTED', details: [{ retryDelay: '1s' }] };
      response.writeHead(429, { 'content-type': 'application/json' }).end(JSON.stringify([{ error }]));
    },
    respond(body, { authorization }) {
      const unknown = unknownIn(
        body,
        'model messages tools stream stream_options temperature reasoning_effort max_tokens response_format',
      );
      need(!unknown, `Invalid JSON payload received. Unknown name "${unknown}": Cannot find field.`);
      const own = digest(authorization);
      const turn = body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'user'));
      const signatures = turn.flatMap(({ tool_calls }) =>
        tool_calls ? [tool_calls[0].extra_content?.google.thought_signature] : [],
      );
      need(signatures.every(Boolean), 'Function call is missing a thought_signature in functionCall parts.');
      need(
        signatures.every((each) => [own, 'skip_thought_signature_validator'].includes(each)),
        'Corrupted thought signature.',
      );
      return {
        hasReasoned: true,
        keptReasoning: signatures.filter((each) => each === own).length,
        usage: { total_tokens: tokensOf([body.tools, body.messages]) + 120 },
        fragments: (calls) =>
          calls.map((call, index) => ({
            tool_calls: [
              {
                ...whole(call),
                ...(index === 0 && { extra_content: { google: { thought_signature: own } } }),
              },
            ],
          })),
      };
    },
  });

export const deepseek = (model = 'deepseek-v4-pro') =>
  chat({
    model,
    respond({ messages, tools }) {
      need(
        !hasImage(messages),
        'Failed to deserialize the JSON body: unknown variant `image_url`, expected `text`',
      );
      need(
        !tools || assistantsIn(messages).every((message) => typeof message.reasoning_content === 'string'),
        'The `reasoning_content` in the thinking mode must be passed back to the API.',
      );
      return {
        keptReasoning: messages.filter((message) => message.reasoning_content === 'Let me see.').length,
        thoughts: [{ reasoning_content: 'Let me ' }, { reasoning_content: 'see.' }],
        fragments: (calls) => inOneChunk(calls.map((call, index) => whole(call, index))),
      };
    },
  });

/** It knows no field but its own, and gives every call the index 0. */
export const mistral = (model = 'devstral-2512') =>
  chat({
    model,
    reasons: false,
    errorBody: (message) => ({ object: 'error', message }),
    respond(body) {
      const { messages } = body;
      const extra =
        unknownIn(body, 'model messages tools stream temperature max_tokens response_format') ??
        [...messages, ...messages.flatMap(({ tool_calls = [] }) => tool_calls), ...partsIn(messages)]
          .map((item) =>
            unknownIn(item, 'role content tool_calls tool_call_id id type function text image_url'),
          )
          .find(Boolean);
      need(
        !extra,
        {
          detail: [{ type: 'extra_forbidden', loc: ['body', extra], msg: 'Extra inputs are not permitted' }],
        },
        {},
        422,
      );
      for (const [index, { role, tool_calls = [] }] of messages.entries()) {
        need(
          !(role === 'user' && messages[index - 1].role === 'tool'),
          "Unexpected role 'user' after role 'tool'",
        );
        for (const { id } of tool_calls)
          need(
            /^[a-zA-Z0-9]{9}$/.test(id),
            `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`,
          );
      }
      return {
        fragments: (calls) =>
          inOneChunk(calls.map((call) => whole(call, 0, digest(randomUUID()).slice(0, 9)))),
      };
    },
  });

/** It drops the oldest messages that do not fit, but for the system's, and does not say so. */
export const ollama = (window = 200_000) =>
  chat({
    model: 'qwen3:30b',
    chunk: { system_fingerprint: 'fp_ollama' },
    rateLimit: httpError(503, {
      message: 'server busy, please try again. maximum pending requests exceeded',
    }),
    respond({ messages, tools }) {
      need(!hasImage(messages), 'this model is missing data required for image input', {}, 500);
      const read = [...messages];
      while (tokensOf([tools, read]) > window && read.length > 2) read.splice(1, 1);
      return {
        counts: { input: Math.min(window, tokensOf([tools, read])), read: 0 },
        isCut: read.length < messages.length,
        keptReasoning: messages.filter(({ reasoning }) => reasoning === 'Let me see.').length,
        thoughts: [{ reasoning: 'Let me ' }, { reasoning: 'see.' }],
        fragments: (calls) => inOneChunk(calls.map((call, index) => whole(call, index))),
      };
    },
  });

/** With gpt-oss: a channel in the name, one id for parallel calls, and their pieces interleaved. */
export const vllm = () =>
  chat({
    model: 'openai/gpt-oss-120b',
    errorBody: (message) => ({ object: 'error', message, type: 'BadRequestError', code: 400 }),
    respond({ messages }) {
      need(!hasImage(messages), 'openai/gpt-oss-120b is not a multimodal model');
      const id = `chatcmpl-tool-${randomUUID()}`;
      const pieces = (calls, cut) =>
        calls.map((call, index) => ({
          tool_calls: [{ index, function: { arguments: cut(call.arguments) } }],
        }));
      return {
        keptReasoning: messages.filter(({ reasoning }) => reasoning === 'Let me see.').length,
        thoughts: [{ reasoning: 'Let me see.' }],
        fragments: (calls) => [
          ...calls.map(({ name }, index) => ({
            tool_calls: [whole({ name: `${name}<|channel|>commentary`, arguments: '' }, index, id)],
          })),
          ...pieces(calls, (input) => input.slice(0, 5)),
          ...pieces(calls, (input) => input.slice(5)),
        ],
      };
    },
  });
