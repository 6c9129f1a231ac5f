import { z } from 'zod';
import type { Model } from '../config/models.ts';
import { send } from '../system/http.ts';

const tokens = z.int().positive().optional().catch(undefined);
const entries = z
  .array(
    z.object({
      id: z.string().optional(),
      name: z.string().optional(),
      max_model_len: tokens,
      max_context_length: tokens,
      context_length: tokens,
      max_input_tokens: tokens,
      meta: z.object({ n_ctx: tokens }).nullish(),
    }),
  )
  .catch([]);
const listSchema = z.object({ data: entries, models: entries });

/** The window that the server says it has. vLLM, llama.cpp and vendors list it with their models, and Ollama with those that are loaded. */
export async function findServedWindow(model: Model, signal: AbortSignal): Promise<number | undefined> {
  const { baseUrl, apiKey, api, proxy } = model;
  const root = baseUrl.replace(/\/v1$/, '');
  const key: Record<string, string> =
    api === 'messages'
      ? { 'x-api-key': apiKey ?? '', 'anthropic-version': '2023-06-01' }
      : { authorization: `Bearer ${apiKey}` };
  const headers = { ...(apiKey && key), ...model.headers };

  for (const url of [api === 'messages' ? `${root}/v1/models` : `${baseUrl}/models`, `${root}/api/ps`]) {
    const list = await send(url, { headers, signal, redirect: 'error' }, { proxy })
      .then(async (response) => listSchema.parse(await response.json()))
      .catch(() => undefined);
    const all = [...(list?.data ?? []), ...(list?.models ?? [])];
    const entry = all.find(({ id, name }) =>
      [model.model, `${model.model}:latest`].includes(id ?? name ?? ''),
    );
    const { max_model_len, max_context_length, context_length, max_input_tokens, meta } =
      entry ?? (list?.data.length === 1 ? list.data[0] : undefined) ?? {};
    const window = max_model_len ?? max_context_length ?? context_length ?? max_input_tokens ?? meta?.n_ctx;
    if (window) return window;
  }
  return undefined;
}
