import { randomBytes } from 'node:crypto';
import type { RequestListener } from 'node:http';
import express, { type ErrorRequestHandler, type Response } from 'express';
import { BlockingError, messageOf, TransientError } from '../../system/errors.ts';
import { PromptTooLong } from '../errors.ts';
import type { Api, Reply } from '../messages.ts';
import { PROTOCOLS, type Relayed } from '../request.ts';
import { estimateTokens } from '../tokens.ts';
import { admit } from './guard.ts';

const LARGEST_REQUEST = '32mb';
/** These say how to read the body. */
const PASSED_HEADERS = ['anthropic-beta', 'x-openai-internal-codex-responses-lite'];

export interface Relay {
  /** The agent's API key. It is valid for this relay only. */
  key: string;
  listener: RequestListener;
  /** Why the agent's last request failed, if it did. */
  lastFailure(): BlockingError | undefined;
}

export interface RelayOptions {
  model: string;
  /** How many requests may fail in a row. */
  tries: number;
  /** Makes the real call, within the task's budget. */
  call(request: Relayed): Promise<Reply>;
  /** Called with an error that the agent cannot recover from. */
  onBlocked(blocker: BlockingError): void;
  clean(text: string): string;
}

/** Passes a stream on in whole lines. Its end is held back, so that the agent acts only on a reply that is stored. */
class StreamForwarder {
  private readonly decoder = new TextDecoder();
  private held = '';
  private isEnding = false;
  hasBegun = false;

  constructor(
    private readonly lastEvent: RegExp,
    private readonly write: (text: string) => void,
  ) {}

  take(chunk: Uint8Array): void {
    const text = this.decoder.decode(chunk, { stream: true });
    this.hasBegun = true;
    this.held += text;
    if (this.isEnding || !text.includes('\n')) return;

    const lines = this.held.slice(0, this.held.lastIndexOf('\n') + 1);
    this.isEnding = this.lastEvent.test(lines);
    if (this.isEnding) return;
    this.held = this.held.slice(lines.length);
    this.write(lines);
  }

  rest(): string {
    return this.held + this.decoder.decode();
  }
}

/** In a shape that both vendors' clients read. */
function sendError(response: Response, status: number, type: string, message: string, code?: string): void {
  response.status(status).json({ type: 'error', error: { type, message, code } });
}

/** A model server for another agent, good for one task. The real key stays on this side. */
export function createRelay({ model, tries, call, onBlocked, clean }: RelayOptions): Relay {
  const key = `relay-${randomBytes(18).toString('hex')}`;
  let failures: BlockingError[] = [];

  const app = express()
    .use(({ headers }, response, next) => {
      if (headers.authorization === `Bearer ${key}` || headers['x-api-key'] === key) return next();
      const message = 'Use the key in OPENAI_API_KEY or ANTHROPIC_API_KEY.';
      sendError(response, 401, 'authentication_error', message, 'invalid_api_key');
    })
    .use(express.json({ limit: LARGEST_REQUEST, type: () => true }))
    .get('/v1/models', (_request, response) => {
      response.json({ object: 'list', data: [{ id: model, object: 'model' }] });
    })
    .post('/v1/messages/count_tokens', (request, response) => {
      response.json({ input_tokens: estimateTokens(JSON.stringify(request.body ?? '')) });
    });

  for (const api of Object.keys(PROTOCOLS) as Api[]) {
    app.post(`/v1${PROTOCOLS[api].path}`, async (request, response) => {
      const forwarder = new StreamForwarder(PROTOCOLS[api].lastEvent, (lines) => {
        if (!response.headersSent) response.type('text/event-stream');
        response.write(clean(lines));
      });
      const { raw } = await call({
        api,
        body: admit(api, request.body),
        headers: Object.fromEntries(
          PASSED_HEADERS.filter((name) => request.get(name)).map((name) => [name, request.get(name) ?? '']),
        ),
        onChunk: (chunk) => forwarder.take(chunk),
      });
      failures = [];
      if (!response.headersSent) response.type(raw?.type || 'text/event-stream');
      response.end(clean(forwarder.hasBegun ? forwarder.rest() : (raw?.body ?? '')));
    });
  }

  const explain: ErrorRequestHandler = (error, _request, response, _next) => {
    const isTransient = error instanceof TransientError;
    if (error instanceof BlockingError) {
      // An agent may ask again without the feature that was refused.
      const mayPass = isTransient || error.blocked.code === 'model-rejected';
      if (failures.push(error) >= tries || !mayPass) onBlocked(error);
    }
    if (response.headersSent) return response.destroy();

    if (isTransient && error.retryAfterMs)
      response.set('retry-after', String(Math.ceil(error.retryAfterMs / 1000)));
    const [status, type] = isTransient ? [503, 'api_error'] : [400, 'invalid_request_error'];
    const code = error instanceof PromptTooLong ? 'context_length_exceeded' : undefined;
    return sendError(response, status, type, clean(messageOf(error)), code);
  };
  return { key, listener: app.use(explain), lastFailure: () => failures.at(-1) };
}
