import type { RequestHandler, Response } from 'express';
import { ipKeyGenerator, rateLimit } from 'express-rate-limit';
import { BUILT_IN_ADMIN } from '../../contracts/users.ts';
import type { Settings } from '../../lib/config/settings.ts';
import { HttpProblem } from '../problems.ts';
import { type Identity, isRead } from './auth.ts';

/** Limits per user, or per IP address for anonymous requests. The built-in admin is exempt. */
export function limitRate({ config: { limits } }: Settings): RequestHandler {
  const userOf = (response: Response): string | undefined =>
    (response.locals.identity as Identity | undefined)?.user;
  return rateLimit({
    windowMs: 60_000,
    limit: (request) => (isRead(request) ? limits.readsPerMinute : limits.writesPerMinute),
    keyGenerator: (request, response) =>
      `${isRead(request)} ${userOf(response) ?? `@${ipKeyGenerator(request.ip ?? '')}`}`,
    skip: (_request, response) => userOf(response) === BUILT_IN_ADMIN,
    legacyHeaders: false,
    standardHeaders: true,
    validate: false,
    handler: (_request, response, next) =>
      next(
        new HttpProblem(
          429,
          'rate-limited',
          `Too many requests. Try again in ${response.get('retry-after')} seconds.`,
        ),
      ),
  });
}
