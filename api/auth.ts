import { createHmac, timingSafeEqual } from 'node:crypto';
import { parse as parseCookies } from 'cookie';
import type { CookieOptions, Request, RequestHandler, Response } from 'express';
import { API_PATH, PAGE_HEADER } from '../contracts/api.ts';
import { sha256 } from '../lib/system/hash.ts';
import { HttpProblem } from './problems.ts';

const ADMIN = 'admin';
const COOKIE = 'hula_session';
const SESSION_MS = 30 * 86_400_000;

function isSame(given: string, expected: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(expected)));
}

/** Knows people by a token, or by a session cookie that is signed with it and does not hold it. */
export class Auth {
  private readonly cookieOptions: CookieOptions;

  constructor(
    private readonly adminToken: string,
    publicUrl: string,
  ) {
    const secure = publicUrl.startsWith('https:');
    this.cookieOptions = { httpOnly: true, sameSite: 'strict', path: API_PATH, secure };
  }

  isToken(token: string): boolean {
    return isSame(token, this.adminToken);
  }

  signIn(response: Response): void {
    response.cookie(COOKIE, this.sessionUntil(Date.now() + SESSION_MS), {
      ...this.cookieOptions,
      maxAge: SESSION_MS,
    });
  }

  signOut(response: Response): void {
    response.clearCookie(COOKIE, this.cookieOptions);
  }

  readonly guard: RequestHandler = (request, response, next) => {
    const token = /^Bearer +(\S+)$/i.exec(request.get('authorization') ?? '')?.[1];
    if (token === undefined ? !this.hasSession(request) : !this.isToken(token)) {
      response.set('WWW-Authenticate', 'Bearer');
      const cause =
        token === undefined ? 'Send the header "Authorization: Bearer TOKEN".' : 'The token is wrong.';
      throw new HttpProblem(401, 'unauthorized', `${cause} \`hula token\` prints it.`);
    }
    // To a cookie, another port of this host is the same site. So SameSite alone is not enough.
    if (token === undefined && !['GET', 'HEAD'].includes(request.method) && !request.get(PAGE_HEADER)) {
      throw new HttpProblem(
        403,
        'cross-site',
        `A request on a session cookie needs the header ${PAGE_HEADER}.`,
      );
    }
    response.locals.actor = ADMIN;
    next();
  };

  private sessionUntil(expiry: number): string {
    return `${expiry}.${createHmac('sha256', this.adminToken).update(`${ADMIN} ${expiry}`).digest('base64url')}`;
  }

  private hasSession(request: Request): boolean {
    const session = parseCookies(request.get('cookie') ?? '')[COOKIE] ?? '';
    const expiry = Number.parseInt(session, 10);
    return expiry > Date.now() && isSame(session, this.sessionUntil(expiry));
  }
}

export function actorOf(response: Response): string {
  return response.locals.actor;
}
