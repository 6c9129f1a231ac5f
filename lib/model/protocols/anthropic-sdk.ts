import { ServerError } from '../errors.ts';
import type { Transport } from './protocol.ts';
import { clientOptions } from './transport.ts';

/** The SDK would add these to every request, and they may hold the secret of another server. */
function withoutInheritedHeaders(): Record<string, null> {
  const names = process.env.ANTHROPIC_CUSTOM_HEADERS?.match(/[\w-]+(?=\s*:.*$)/gm) ?? [];
  return Object.fromEntries(names.map((name) => [name, null]));
}

// The SDK is loaded on first use, since it costs memory and many workers never need it.
export const anthropicSdk: Transport = {
  async post(model, { path, ...request }) {
    const { Anthropic, APIError } = await import('@anthropic-ai/sdk');
    // With every credential given, the SDK looks for none in the environment or on the disk.
    const client = new Anthropic({
      ...clientOptions(model),
      baseURL: model.baseUrl.replace(/\/v1$/, ''),
      apiKey: model.apiKey ?? 'none',
      authToken: null,
      // The SDK sends the key as a bearer token, and many gateways look for it only in the older header.
      defaultHeaders: {
        ...withoutInheritedHeaders(),
        ...(model.apiKey ? { 'X-Api-Key': model.apiKey } : { Authorization: null, 'X-Api-Key': null }),
      },
    });
    return client
      .post(`/v1${path}`, request)
      .asResponse()
      .catch((error) => {
        throw error instanceof APIError && error.status
          ? new ServerError(error.error?.error, error.status, error.headers)
          : error;
      });
  },

  async *events(stream) {
    const { Stream } = await import('@anthropic-ai/sdk/streaming');
    // Raw events, since gateways do not always name them. The reader finds an error among them.
    for await (const { data } of Stream.rawEvents(stream))
      if (data && data !== '[DONE]') yield JSON.parse(data);
  },
};
