import { httpError } from '../greeter.ts';
import { digest, need, PromptCache, sse, unknownIn } from './rules.ts';

const PARAMETERS =
  'model input tools store include stream temperature reasoning prompt_cache_key text max_output_tokens';

/** The Responses API of a reasoning model, which stores nothing. It caches by the stricter rules of GPT-5.6. */
function responses(model, basePath, rateLimit) {
  const cache = new PromptCache(1_024, Number.POSITIVE_INFINITY);
  return {
    profile: { model, api: 'responses' },
    basePath,
    path: '/responses',
    rateLimit,
    errorBody: (message, fields) => ({ error: { message, type: 'invalid_request_error', ...fields } }),

    accept({ body, headers }) {
      const { input, tools, reasoning } = body;
      // Each key stands for an organisation.
      const seal = (id) => digest([headers.authorization, model, id]);
      const unknown = unknownIn(body, PARAMETERS);
      need(!unknown, `Unknown parameter: '${unknown}'.`, { param: unknown });
      need(!(reasoning && 'temperature' in body), "Unsupported parameter: 'temperature'.", {
        param: 'temperature',
      });
      need(!(body.prompt_cache_key?.length > 64), 'String too long.', { param: 'prompt_cache_key' });

      const open = new Set();
      for (const [index, item] of input.entries()) {
        const [before, after] = [input[index - 1], input[index + 1]];
        if (item.type === 'reasoning') {
          need(item.encrypted_content, `Item with id '${item.id}' not found.`, {}, 404);
          const code = 'invalid_encrypted_content';
          need(
            item.encrypted_content === seal(item.id),
            `The encrypted content for item ${item.id} could not be verified.`,
            { code },
          );
          need(
            after?.id,
            `Item '${item.id}' of type 'reasoning' was provided without its required following item.`,
          );
        } else if (item.id)
          need(before.id, `Item '${item.id}' was provided without its required 'reasoning' item.`);
        if (item.type === 'function_call') {
          need(item.call_id?.length <= 64 && item.call_id && !open.has(item.call_id), "Invalid 'call_id'.");
          need(/^[\w-]+$/.test(item.name), "Invalid 'name': string does not match pattern.");
          open.add(item.call_id);
        }
        if (item.type === 'function_call_output')
          need(open.delete(item.call_id), 'No tool call found for function call output.');
        for (const { type } of [item.content, item.output].filter(Array.isArray).flat())
          need(/^(input_(text|image)|output_text)$/.test(type), `Invalid value: '${type}'.`);
      }
      need(open.size === 0, 'No tool output found for function call.');

      const blocks = [tools, ...input];
      const counts = cache.use([headers.authorization, body.prompt_cache_key, reasoning], blocks, [
        blocks.length - 1,
      ]);
      const input_tokens_details = { cached_tokens: counts.read, cache_write_tokens: counts.written };
      const isSealed = body.include?.includes('reasoning.encrypted_content');
      return (completion) => ({
        counts,
        hasReasoned: !!reasoning && reasoning.effort !== 'none',
        keptReasoning: input.filter(({ type }) => type === 'reasoning').length,
        answer: {
          ...completion,
          promptTokens: counts.input,
          signature: isSealed ? seal(`rs_${input.length}`) : '',
          usage: { input_tokens_details },
        },
      });
    },
  };
}

export const openai = () =>
  responses(
    'gpt-5.4',
    '/v1',
    httpError(429, { code: 'rate_limit_exceeded', message: 'Rate limit reached. Please try again in 20ms.' }),
  );

/** The model is a deployment's name, and a rate limit comes inside a 200. */
export const azure = () =>
  responses(
    'team-deployment',
    '/openai/v1',
    sse([
      { type: 'response.created', response: { status: 'in_progress', output: [] } },
      {
        type: 'response.failed',
        response: {
          status: 'failed',
          error: {
            code: 'rate_limit_exceeded',
            message: 'Exceeded token rate limit. Please retry after 1 seconds.',
          },
        },
      },
    ]),
  );
