import { API_PATH, PAGE_HEADER, problemSchema, USER_HEADER } from '../../contracts/api.ts';
import { pageUser } from './page-user.ts';
import { problemText } from './problem-text.ts';

export type QueryParameters = Record<string, string | number | null | undefined>;

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const UNREACHABLE = 'unreachable';

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}

export function withQuery(path: string, parameters: QueryParameters = {}): string {
  const given = Object.entries(parameters).flatMap(([name, value]) =>
    value === null || value === undefined || value === '' ? [] : [[name, String(value)]],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function taskPath(id: string, rest = ''): string {
  return `/tasks/${encodeURIComponent(id)}${rest}`;
}

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  // A token says for itself whose it is.
  const user = new Headers(init.headers).has('authorization') ? undefined : pageUser();
  const headers = {
    accept: 'application/json',
    [PAGE_HEADER]: '1',
    ...(user !== undefined && { [USER_HEADER]: encodeURIComponent(user) }),
    ...init.headers,
  };
  const response = await fetch(API_PATH + path, { ...init, headers }).catch((error) => {
    throw init.signal?.aborted ? error : new ApiError(UNREACHABLE, 'HULA is not responding. Is it running?');
  });
  if (response.ok) return response;

  const { data: problem } = problemSchema.safeParse(await response.json().catch(() => undefined));
  if (problem) throw new ApiError(problem.code, problemText(problem));
  throw new ApiError(UNREACHABLE, `HULA is not responding: its proxy returned ${response.status}.`);
}

export async function get<T>(path: string, parameters?: QueryParameters, signal?: AbortSignal): Promise<T> {
  return (await request(withQuery(path, parameters), { signal })).json();
}

export async function post<T>(path: string, body: object = {}, signal?: AbortSignal): Promise<T> {
  return (await request(path, { method: 'POST', body: JSON.stringify(body), signal })).json();
}

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
export function newId(): string {
  return [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join('-');
}
