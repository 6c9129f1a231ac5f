import { onTestFinished } from 'vitest';
import { startScriptedModel } from '../../../examples/scripted-model.ts';
import { anthropic } from './anthropic.ts';
import { deepseek, gemini, mistral, ollama, openrouter, vllm } from './chat.ts';
import { azure, openai } from './openai.ts';
import { need, Refusal } from './rules.ts';

/** Stand-ins for model servers. Each refuses what the real one is documented or reported to refuse. */
export const VENDORS = { openai, azure, anthropic, openrouter, gemini, deepseek, mistral, ollama, vllm };

export const VENDOR_KEYS = { VENDOR_KEY: 'key-of-one-account', OTHER_KEY: 'key-of-another-account' };
export const RATE_LIMIT = Symbol('rate limit');

/** The script is asked only for a request that the vendor accepts. */
export async function startVendor(vendor, script) {
  const [served, refused] = [[], []];
  const keyOf = vendor.keyOf ?? ((headers) => headers.authorization?.replace('Bearer ', ''));
  const server = await startScriptedModel((request) => {
    try {
      need(request.path === vendor.basePath + vendor.path, 'Not found.', {}, 404);
      need(Object.values(VENDOR_KEYS).includes(keyOf(request.headers)), 'Bad key.', {}, 401);
      need(request.body.model === vendor.profile.model, 'No such model.', {}, 404);
      const respond = vendor.accept(request);
      const completion = script(request);
      if (completion === RATE_LIMIT) return vendor.rateLimit;
      const { answer, ...seen } = respond(typeof completion === 'string' ? { text: completion } : completion);
      served.push({ ...request, ...seen });
      return answer;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refused.push(error.message);
      const body = JSON.stringify(vendor.errorBody(error.said, error.fields));
      return (response) => response.writeHead(error.status, { 'content-type': 'application/json' }).end(body);
    }
  });
  onTestFinished(server.stop);
  const baseUrl = server.url.replace('/v1', vendor.basePath);
  return { ...vendor, served, refused, profile: { ...vendor.profile, baseUrl, apiKeyEnv: 'VENDOR_KEY' } };
}
