import type { Blocked } from '../../contracts/task.ts';

/** Something that only a person can fix. It parks the task. */
export class BlockingError extends Error {
  readonly blocked: Blocked;

  constructor(code: string, reason: string, advice: string) {
    super(reason);
    this.blocked = { code, reason, advice };
  }
}

/** An outage or a rate limit. It is retried, and parks the task only when the tries run out. */
export class TransientError extends BlockingError {
  readonly retryAfterMs: number | undefined;

  constructor(code: string, reason: string, advice: string, retryAfterMs?: number) {
    super(code, reason, advice);
    this.retryAfterMs = retryAfterMs;
  }
}

/** Bad input or settings. The message names the cause, and is shown with no stack trace. */
export class InputError extends Error {
  readonly code: string;

  constructor(message: string, code = 'invalid') {
    super(message);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Network errors keep their useful part, such as ECONNREFUSED, at the end of a chain of causes. */
export function rootMessageOf(error: unknown): string {
  if (error instanceof AggregateError && error.errors[0]) return rootMessageOf(error.errors[0]);
  if (error instanceof Error && error.cause instanceof Error) return rootMessageOf(error.cause);
  return messageOf(error);
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

const LONGEST_WAIT_MS = 60 * 60_000;

/** How long a server asks us to wait, from the headers that it may say so in. */
export function retryAfterMs(headers: Pick<Headers, 'get'> | undefined): number | undefined {
  const after = headers?.get('retry-after');
  const quota = (name: string): string =>
    headers?.get(`x-ratelimit-${name}`) ?? headers?.get(`ratelimit-${name}`) ?? '';
  const [isSpent, reset] = [quota('remaining') === '0', quota('reset')];
  const waits = [
    Number(headers?.get('retry-after-ms')),
    Number(after) * 1000,
    Date.parse(after ?? '') - Date.now(),
    isSpent ? (Number(reset) * 1000 || Date.parse(reset)) - Date.now() : 0,
  ];
  const wait = waits.find((milliseconds) => milliseconds > 0);
  return wait && Math.min(Math.ceil(wait), LONGEST_WAIT_MS);
}
