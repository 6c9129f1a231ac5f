import OpenAI, { APIConnectionError, APIError, APIUserAbortError } from 'openai';
import { Stream } from 'openai/streaming';
import { ServerError } from '../errors.ts';
import type { Transport } from './protocol.ts';
import { clientOptions } from './transport.ts';

function rethrow(error: unknown): never {
  const isAnswer =
    error instanceof APIError && !(error instanceof APIConnectionError || error instanceof APIUserAbortError);
  throw isAnswer ? new ServerError(error.error, error.status, error.headers) : error;
}

/** A stream takes only its logger from the client. */
const SILENT = new OpenAI({ apiKey: 'none', logLevel: 'off' });

export const openAiSdk: Transport = {
  post(model, { path, ...request }) {
    const client = new OpenAI({
      ...clientOptions(model),
      baseURL: model.baseUrl,
      // The SDK insists on a key, and local servers want none.
      apiKey: model.apiKey ?? 'none',
      defaultHeaders: model.apiKey ? {} : { Authorization: null },
    });
    return client.post(path, request).asResponse().catch(rethrow);
  },

  async *events(stream) {
    try {
      yield* Stream.fromSSEResponse(stream, new AbortController(), SILENT);
    } catch (error) {
      rethrow(error);
    }
  },
};
