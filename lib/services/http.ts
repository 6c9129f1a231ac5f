import type { z } from 'zod';
import { oneLine, shorten } from '../../contracts/wording.ts';
import type { Connection } from '../config/repositories.ts';
import { Blocker, PassingFault, retryAfterMs, rootMessageOf } from '../system/faults.ts';

const TIMEOUT_MS = 60_000;

/** Forges answer 404 both for what is not there and for what the token may not see. */
export class NotFound extends Blocker {}

/** JSON over HTTP to one connection's host, with its failures sorted into passing and blocking. */
export class ServiceClient {
  constructor(
    private readonly connection: Connection,
    private readonly baseUrl: string,
    private readonly headers: Record<string, string>,
    private readonly signal?: AbortSignal,
  ) {}

  async request<T>(method: 'GET' | 'POST', path: string, schema: z.ZodType<T>, body?: object): Promise<T> {
    const { status, headers, text } = await this.send(method, path, body);
    if (status >= 300) throw this.explain(status, headers, text);
    try {
      return schema.parse(JSON.parse(text));
    } catch {
      const advice = 'Check the url and type of the connection in hula.yml.';
      throw new Blocker(
        'forge-rejected',
        `${this.baseUrl} did not answer as ${this.connection.type} does.`,
        advice,
      );
    }
  }

  private async send(
    method: string,
    path: string,
    body?: object,
  ): Promise<{ status: number; headers: Headers; text: string }> {
    try {
      const response = await fetch(this.baseUrl + path, {
        method,
        headers: { 'user-agent': 'hula', 'content-type': 'application/json', ...this.headers },
        body: body && JSON.stringify(body),
        // The token is for this host alone.
        redirect: 'manual',
        signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(this.signal ? [this.signal] : [])]),
      });
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      throw this.outage(rootMessageOf(error));
    }
  }

  private outage(words: string, waitMs?: number): PassingFault {
    const advice = 'Check that it is up and that the worker can reach it.';
    return new PassingFault('forge-unavailable', `${this.connection.url} failed: ${words}`, advice, waitMs);
  }

  private explain(status: number, headers: Headers, text: string): Blocker {
    const { url, project, tokenEnv } = this.connection;
    const words = `${status} ${shorten(oneLine(text), 400)}`;
    const isRateLimit =
      status === 429 || (status === 403 && (headers.has('retry-after') || /rate limit/i.test(text)));

    if (isRateLimit) return this.outage(words, retryAfterMs(headers) ?? 60_000);
    if (status >= 500 || status === 408) return this.outage(words, retryAfterMs(headers));
    if ([401, 403, 404].includes(status)) {
      const advice = `Check that the token in ${tokenEnv} may read and write pull requests of ${project}.`;
      return new (status === 404 ? NotFound : Blocker)(
        'forge-auth',
        `${url} refused access: ${words}`,
        advice,
      );
    }
    return new Blocker('forge-rejected', `${url} said: ${words}`, 'Mend what it names.');
  }
}
