import { z } from 'zod';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { isForge } from '../config/connections.ts';
import { proxyFor } from '../config/network.ts';
import { BlockingError, retryAfterMs, rootMessageOf, TransientError } from '../system/errors.ts';
import { readEnd, send } from '../system/http.ts';
import type { Service } from './service.ts';

const TIMEOUT_MS = 60_000;
const MAX_RESPONSE_BYTES = 32 * 1024 * 1024;
/** Clean-up steps can write much after the failure. */
const LOG_END_BYTES = 2 * 1024 * 1024;
const MAX_REDIRECTS = 3;
const MAX_PAGES = 200;

/** Services return 404 both for missing resources and for ones that the token cannot access. */
export class NotFound extends BlockingError {}
export class Forbidden extends BlockingError {}
export class Unauthorized extends BlockingError {}

/** The service understood the request, and will not carry it out. */
class Rejected extends BlockingError {
  status = 0;
}

export const webUrl = z.url({ protocol: /^https?$/ });
export const optionalUrl = webUrl.optional().catch(undefined);
export const time = z.union([z.number(), z.string().transform(Date.parse)]).pipe(z.number());
export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

export type Query = Record<string, string | number | string[] | undefined>;

export interface Reply<T> {
  body: T;
  headers: Headers;
}

export function errorCodeFor({ connection }: Service, kind: 'auth' | 'rejected' | 'unavailable'): string {
  return `${isForge(connection) ? 'forge' : 'tracker'}-${kind}`;
}

export function encodePath(path: string): string {
  return path.split('/').map(encodeURIComponent).join('/');
}

/** Returns undefined if the resource is missing or forbidden. Other errors are rethrown. */
export function ifVisible<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error) =>
    error instanceof NotFound || error instanceof Forbidden ? undefined : Promise.reject(error),
  );
}

/** Whether the service has said no, so that trying again would not help. */
export function isRefusal(error: unknown): error is BlockingError {
  return error instanceof BlockingError && !(error instanceof TransientError);
}

/** Returns undefined for any failure but an outage. */
export function unlessRefused<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error) => (isRefusal(error) ? undefined : Promise.reject(error)));
}

export function ifFound<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error) => (error instanceof NotFound ? undefined : Promise.reject(error)));
}

/** For a refusal that the service gives only for a while, so that it is tried again as an outage is. */
export function transientIf(service: Service, status: number, about = /(?:)/): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof Rejected && error.status === status && about.test(error.message))) throw error;
    throw new TransientError(
      errorCodeFor(service, 'unavailable'),
      error.message,
      'This usually passes within minutes.',
    );
  };
}

/** A JSON client for one connection's host. Classifies failures as transient or blocking. */
export class ServiceClient {
  constructor(
    private readonly service: Service,
    private readonly baseUrl: string,
    private readonly authorize: () => Promise<string>,
    private readonly headers: Record<string, string> = {},
  ) {}

  async get<T>(path: string, schema: z.ZodType<T>, query?: Query): Promise<T> {
    return (await this.getReply(path, schema, query)).body;
  }

  async getReply<T>(path: string, schema: z.ZodType<T>, query: Query = {}): Promise<Reply<T>> {
    const { body, headers } = await this.request('GET', this.urlOf(path, query));
    return { body: this.parse(body, schema), headers };
  }

  async post<T>(path: string, schema: z.ZodType<T>, payload: object): Promise<T> {
    return this.parse((await this.request('POST', this.urlOf(path), payload)).body, schema);
  }

  async change(method: 'PUT' | 'PATCH', path: string, payload: object): Promise<void> {
    await this.request(method, this.urlOf(path), payload);
  }

  /** Resolves if the address answers, in whatever format. */
  async reach(path: string, query: Query): Promise<void> {
    await this.request('GET', this.urlOf(path, query));
  }

  /** The end of a log, or an empty string if it is unavailable. */
  async log(path: string): Promise<string> {
    const reading = this.request('GET', this.urlOf(path), undefined, LOG_END_BYTES);
    return reading.then(
      ({ body }) => body,
      (error) => (error instanceof BlockingError ? '' : Promise.reject(error)),
    );
  }

  /**
   * Fetches all pages. `read` returns a page's items and the next page's query. Only that query is taken
   * from the server, never a URL, so a response cannot redirect the token elsewhere.
   */
  async pages<Page, Item>(
    path: string,
    schema: z.ZodType<Page>,
    query: Query,
    read: (response: Reply<Page>, number: number, seen: number) => { items: Item[]; next: Query | undefined },
  ): Promise<Item[]> {
    const all: Item[] = [];
    let next: Query | undefined = {};
    for (let number = 1; next; number++) {
      if (number > MAX_PAGES)
        throw this.rejection(
          `its list ${path} has more than ${MAX_PAGES} pages`,
          'Narrow what the connection watches.',
        );
      const page = read(await this.getReply(path, schema, { ...query, ...next }), number, all.length);
      all.push(...page.items);
      next = page.next;
    }
    return all;
  }

  /** Fetches numbered pages, as on GitHub, GitLab and Gitea. A short page is not necessarily the last. */
  numberedPages<Page, Item>(
    path: string,
    schema: z.ZodType<Page>,
    query: Query,
    itemsOf: (page: Page) => Item[],
  ): Promise<Item[]> {
    return this.pages(path, schema, query, ({ body, headers }, number, seen) => {
      const items = itemsOf(body);
      const isShort = items.length > 0 && seen + items.length < Number(headers.get('x-total-count'));
      const hasMore = /rel="next"/.test(headers.get('link') ?? '') || !!headers.get('x-next-page') || isShort;
      return { items, next: hasMore ? { page: number + 1 } : undefined };
    });
  }

  list<Item>(path: string, item: z.ZodType<Item>, query: Query): Promise<Item[]> {
    return this.numberedPages(path, z.array(item).nullable(), query, (page) => page ?? []);
  }

  private urlOf(path: string, query: Query = {}): URL {
    const url = new URL(this.baseUrl + path);
    for (const [name, values] of Object.entries(query)) {
      for (const value of [values ?? []].flat()) url.searchParams.append(name, String(value));
    }
    return url;
  }

  private parse<T>(body: string, schema: z.ZodType<T>): T {
    try {
      return schema.parse(body ? JSON.parse(body) : undefined);
    } catch {
      throw this.rejection(
        `the response is not in the ${this.service.connection.type} format`,
        'Check the url and type of the connection in hula.yml.',
      );
    }
  }

  private async request(
    method: string,
    first: URL,
    payload?: object,
    logBytes?: number,
  ): Promise<Reply<string>> {
    let url = first;
    for (let redirects = 0; ; redirects++) {
      const { status, headers, body } = await this.fetch(
        method,
        url,
        url.origin === first.origin,
        payload,
        logBytes,
      );
      const location =
        status >= 300 &&
        status < 400 &&
        URL.canParse(headers.get('location') ?? '', url.href) &&
        new URL(headers.get('location') ?? '', url);
      // Logs redirect to storage hosts, which need no token and are never sent one.
      const mayFollow =
        location && (location.origin === first.origin || (logBytes && location.protocol === first.protocol));
      const keepsMethod = method === 'GET' || status === 307 || status === 308;
      // Jira Cloud treats an invalid token as anonymous and returns empty results. Only this header reveals it.
      if (headers.get('x-seraph-loginreason')?.includes('FAILED'))
        throw this.toError(401, headers, 'The token is not valid.');
      if (status < 300) return { headers, body };
      if (!mayFollow || !keepsMethod || redirects >= MAX_REDIRECTS)
        throw this.toError(status, headers, location ? `to ${location.origin}` : body);
      url = location;
    }
  }

  private async fetch(
    method: string,
    url: URL,
    isOwnHost: boolean,
    payload?: object,
    logBytes?: number,
  ): Promise<Reply<string> & { status: number }> {
    const { settings, signal } = this.service;
    const headers = {
      'user-agent': 'hula',
      accept: logBytes ? '*/*' : 'application/json',
      ...(payload && { 'content-type': 'application/json' }),
      ...(isOwnHost && { ...this.headers, authorization: await this.authorize() }),
    };
    const proxy = proxyFor(settings, url)?.href;
    try {
      const deadline = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]);
      const init = {
        method,
        headers,
        body: payload && JSON.stringify(payload),
        redirect: 'manual',
        signal: deadline,
      } as const;
      const response = await send(url, init, { proxy });
      return {
        status: response.status,
        headers: response.headers,
        body: await readEnd(response, logBytes ?? MAX_RESPONSE_BYTES),
      };
    } catch (error) {
      throw this.outage(rootMessageOf(error));
    }
  }

  private outage(detail: string, waitMs?: number): TransientError {
    const advice = 'Check that it is up and that the worker can reach it.';
    return new TransientError(
      errorCodeFor(this.service, 'unavailable'),
      `${this.service.connection.url} failed: ${detail}`,
      advice,
      waitMs,
    );
  }

  private rejection(detail: string, advice: string): Rejected {
    return new Rejected(
      errorCodeFor(this.service, 'rejected'),
      `${this.service.connection.url}: ${detail}`,
      advice,
    );
  }

  private toError(status: number, headers: Headers, body: string): BlockingError {
    const { connection, project } = this.service;
    const detail = `${status} ${shorten(oneLine(body), 400)}`;
    const isRateLimit =
      status === 429 || (status === 403 && (headers.has('retry-after') || /rate limit/i.test(body)));

    if (isRateLimit) return this.outage(detail, retryAfterMs(headers) ?? 60_000);
    if (status >= 500 || status === 408) return this.outage(detail, retryAfterMs(headers));
    if (status < 400)
      return this.rejection(`it redirects (${detail})`, 'Set the connection url to the redirect target.');
    if (![401, 403, 404, 410].includes(status))
      return Object.assign(this.rejection(`it returned ${detail}`, 'Fix the reported problem.'), { status });

    const holder = connection.app ? 'the App' : `the token in ${connection.tokenEnv}`;
    const advice = `Check what ${holder} may do${project && ` in ${project}`}. \`hula doctor\` names a missing scope.`;
    const ErrorClass = status === 401 ? Unauthorized : status === 403 ? Forbidden : NotFound;
    return new ErrorClass(
      errorCodeFor(this.service, 'auth'),
      `${connection.url} refused access: ${detail}`,
      advice,
    );
  }
}
