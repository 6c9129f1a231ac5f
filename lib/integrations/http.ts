import { z } from 'zod';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { isForge } from '../config/connections.ts';
import { proxyFor } from '../config/network.ts';
import { BlockingError, retryAfterMs, rootMessageOf, TransientError } from '../system/errors.ts';
import { readEnd, send } from '../system/http.ts';
import type { ServiceContext } from './service.ts';

const TIMEOUT_MS = 60_000;
const LARGEST_ANSWER = 32 * 1024 * 1024;
const LOG_END_BYTES = 256 * 1024;
const MOST_REDIRECTS = 3;
const MOST_PAGES = 200;

/** Services answer 404 both for what is not there and for what the token may not see. */
export class NotFound extends BlockingError {}
export class Forbidden extends BlockingError {}

export const webUrl = z.url({ protocol: /^https?$/ });
export const time = z.union([z.number(), z.string().transform(Date.parse)]).pipe(z.number());
export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

export type Query = Record<string, string | number | string[] | undefined>;

export interface Answer<T> {
  body: T;
  headers: Headers;
}

export function errorCodeFor(
  { connection }: ServiceContext,
  kind: 'auth' | 'rejected' | 'unavailable',
): string {
  return `${isForge(connection) ? 'forge' : 'tracker'}-${kind}`;
}

export function encodePath(path: string): string {
  return path.split('/').map(encodeURIComponent).join('/');
}

/** Gives nothing for what is missing, or may not be seen. An outage is still an error. */
export function ifVisible<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error) =>
    error instanceof NotFound || error instanceof Forbidden ? undefined : Promise.reject(error),
  );
}

export function ifFound<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error) => (error instanceof NotFound ? undefined : Promise.reject(error)));
}

/** JSON over HTTP to one connection's host, with its failures sorted into passing and blocking. */
export class ServiceClient {
  constructor(
    private readonly service: ServiceContext,
    private readonly baseUrl: string,
    private readonly authorize: () => Promise<string>,
    private readonly headers: Record<string, string> = {},
  ) {}

  async get<T>(path: string, schema: z.ZodType<T>, query?: Query): Promise<T> {
    return (await this.answer(path, schema, query)).body;
  }

  async answer<T>(path: string, schema: z.ZodType<T>, query: Query = {}): Promise<Answer<T>> {
    const { body, headers } = await this.exchange('GET', this.urlOf(path, query));
    return { body: this.parse(body, schema), headers };
  }

  async post<T>(path: string, schema: z.ZodType<T>, payload: object): Promise<T> {
    return this.parse((await this.exchange('POST', this.urlOf(path), payload)).body, schema);
  }

  /** The end of a log, or nothing if it cannot be had. */
  async log(path: string): Promise<string> {
    const reading = this.exchange('GET', this.urlOf(path), undefined, LOG_END_BYTES);
    return reading.then(
      ({ body }) => body,
      (error) => (error instanceof BlockingError ? '' : Promise.reject(error)),
    );
  }

  /**
   * Reads a list to its end. `turn` gives a page's items and the query for the next one. Only that
   * query is taken from the server, never an address, so a page cannot send the token elsewhere.
   */
  async pages<Page, Item>(
    path: string,
    schema: z.ZodType<Page>,
    query: Query,
    turn: (answer: Answer<Page>, number: number, seen: number) => { items: Item[]; next: Query | undefined },
  ): Promise<Item[]> {
    const all: Item[] = [];
    let next: Query | undefined = {};
    for (let number = 1; next; number++) {
      if (number > MOST_PAGES)
        throw this.rejection(
          `its list ${path} has more than ${MOST_PAGES} pages`,
          'Narrow what the connection watches.',
        );
      const page = turn(await this.answer(path, schema, { ...query, ...next }), number, all.length);
      all.push(...page.items);
      next = page.next;
    }
    return all;
  }

  /** A list whose pages are numbered, as on GitHub, GitLab and Gitea. A short page is no proof of the end. */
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
        `it did not answer as ${this.service.connection.type} does`,
        'Check the url and type of the connection in hula.yml.',
      );
    }
  }

  private async exchange(
    method: string,
    first: URL,
    payload?: object,
    logBytes?: number,
  ): Promise<Answer<string>> {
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
      // Logs lie on storage hosts, which need no token and get none.
      const mayFollow =
        location && (location.origin === first.origin || (logBytes && location.protocol === first.protocol));
      const keepsMethod = method === 'GET' || status === 307 || status === 308;
      // Jira Cloud serves a wrong token as it would a stranger, with empty results, and says so only here.
      if (headers.get('x-seraph-loginreason')?.includes('FAILED'))
        throw this.explain(401, headers, 'The token is not valid.');
      if (status < 300) return { headers, body };
      if (!mayFollow || !keepsMethod || redirects >= MOST_REDIRECTS)
        throw this.explain(status, headers, location ? `to ${location.origin}` : body);
      url = location;
    }
  }

  private async fetch(
    method: string,
    url: URL,
    isOwnHost: boolean,
    payload?: object,
    logBytes?: number,
  ): Promise<Answer<string> & { status: number }> {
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
        body: await readEnd(response, logBytes ?? LARGEST_ANSWER),
      };
    } catch (error) {
      throw this.outage(rootMessageOf(error));
    }
  }

  private outage(words: string, waitMs?: number): TransientError {
    const advice = 'Check that it is up and that the worker can reach it.';
    return new TransientError(
      errorCodeFor(this.service, 'unavailable'),
      `${this.service.connection.url} failed: ${words}`,
      advice,
      waitMs,
    );
  }

  private rejection(words: string, advice: string): BlockingError {
    return new BlockingError(
      errorCodeFor(this.service, 'rejected'),
      `${this.service.connection.url}: ${words}`,
      advice,
    );
  }

  private explain(status: number, headers: Headers, body: string): BlockingError {
    const { connection, project } = this.service;
    const words = `${status} ${shorten(oneLine(body), 400)}`;
    const isRateLimit =
      status === 429 || (status === 403 && (headers.has('retry-after') || /rate limit/i.test(body)));

    if (isRateLimit) return this.outage(words, retryAfterMs(headers) ?? 60_000);
    if (status >= 500 || status === 408) return this.outage(words, retryAfterMs(headers));
    if (status < 400)
      return this.rejection(`it redirects (${words})`, 'Give the connection the address that it leads to.');
    if (![401, 403, 404, 410].includes(status))
      return this.rejection(`it said ${words}`, 'Fix what it names.');

    const holder = connection.app ? 'the App' : `the token in ${connection.tokenEnv}`;
    const advice = `Check what ${holder} may do${project && ` in ${project}`}. \`hula doctor\` names a missing scope.`;
    const ErrorClass = status === 401 ? BlockingError : status === 403 ? Forbidden : NotFound;
    return new ErrorClass(
      errorCodeFor(this.service, 'auth'),
      `${connection.url} refused access: ${words}`,
      advice,
    );
  }
}
