import { timingSafeEqual } from 'node:crypto';
import type { RequestHandler, Response } from 'express';
import { sha256 } from '../lib/system/hash.ts';
import { HttpProblem } from './problems.ts';

export function requireToken(adminToken: string): RequestHandler {
  const expected = Buffer.from(sha256(adminToken));
  return (request, response, next) => {
    const token = /^Bearer +(\S+)$/i.exec(request.get('authorization') ?? '')?.[1];
    if (token === undefined || !timingSafeEqual(Buffer.from(sha256(token)), expected)) {
      response.set('WWW-Authenticate', 'Bearer');
      const cause =
        token === undefined ? 'Send the header "Authorization: Bearer TOKEN".' : 'The token is wrong.';
      throw new HttpProblem(401, 'unauthorized', `${cause} \`hula token\` prints it.`);
    }
    response.locals.actor = 'admin';
    next();
  };
}

export function actorOf(response: Response): string {
  return response.locals.actor;
}
