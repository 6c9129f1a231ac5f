import { randomBytes } from 'node:crypto';
import type { RequestListener } from 'node:http';
import express, { type ErrorRequestHandler } from 'express';
import { z } from 'zod';
import { BlockingError, messageOf, TransientError } from '../system/errors.ts';
import { PROTOCOLS } from './client.ts';
import { PromptTooLong } from './errors.ts';
import type { Api, Reply } from './messages.ts';

const LARGEST_REQUEST = '16mb';
const MOST_OUTAGES_IN_A_ROW = 5;

/** Parameters that would cost more than the budget counts, or reach other data stored in the account. */
const WITHHELD = [
  'n',
  'background',
  'previous_response_id',
  'conversation',
  'prompt',
  'service_tier',
  'web_search_options',
];

const requestSchema = z.looseObject({
  stream: z.boolean().nullish(),
  tools: z.array(z.looseObject({ type: z.enum(['function', 'custom']) })).nullish(),
});

export interface Relay {
  /** The agent's API key. It is valid for this relay only. */
  key: string;
  listener: RequestListener;
}

export interface RelayOptions {
  model: string;
  /** Makes the real call, within the task's budget. */
  call(api: Api, body: Record<string, unknown>): Promise<Reply>;
  /** Called with an error that the agent cannot recover from. */
  onBlocked(blocker: BlockingError): void;
  clean(text: string): string;
}

/** A model server for another agent, good for one task. The real key stays on this side. */
export function createRelay({ model, call, onBlocked, clean }: RelayOptions): Relay {
  const key = `relay-${randomBytes(18).toString('hex')}`;
  let outages = 0;

  const app = express()
    .use((request, response, next) => {
      if (request.headers.authorization === `Bearer ${key}`) next();
      else
        response
          .status(401)
          .json({ error: { message: 'Use the key in OPENAI_API_KEY.', code: 'invalid_api_key' } });
    })
    .use(express.json({ limit: LARGEST_REQUEST, type: () => true }))
    .get('/v1/models', (_request, response) => {
      response.json({ object: 'list', data: [{ id: model, object: 'model' }] });
    });

  for (const api of Object.keys(PROTOCOLS) as Api[]) {
    app.post(`/v1${PROTOCOLS[api].path}`, async (request, response) => {
      const parsed = requestSchema.safeParse(request.body);
      if (!parsed.success)
        throw new Error('The request must be a JSON object, with no tools that the server runs.');
      const body = Object.fromEntries(
        Object.entries(parsed.data).filter(([name]) => !WITHHELD.includes(name)),
      );
      if (api === 'chat' && body.stream) body.stream_options = { include_usage: true };
      if (api === 'responses') body.store = false;

      const { raw } = await call(api, body);
      outages = 0;
      response.type(raw?.type || 'text/event-stream').end(clean(raw?.body ?? ''));
    });
  }

  const explain: ErrorRequestHandler = (error, _request, response, _next) => {
    const isTransient = error instanceof TransientError && ++outages < MOST_OUTAGES_IN_A_ROW;
    if (error instanceof BlockingError && !isTransient) onBlocked(error);
    if (isTransient && error.retryAfterMs)
      response.set('retry-after', String(Math.ceil(error.retryAfterMs / 1000)));
    const code = error instanceof PromptTooLong ? 'context_length_exceeded' : undefined;
    response.status(isTransient ? 503 : 400).json({ error: { message: clean(messageOf(error)), code } });
  };
  return { key, listener: app.use(explain) };
}
