import { createHmac } from 'node:crypto';
import { parse as parseCookies } from 'cookie';
import type { CookieOptions, Request, RequestHandler, Response } from 'express';
import { API_PATH, PAGE_HEADER, USER_HEADER, WRONG_USER } from '../../contracts/api.ts';
import {
  BUILT_IN_ADMIN,
  describeExpiry,
  hasExpired,
  type Role,
  TOKEN_EXPIRED,
} from '../../contracts/users.ts';
import { ensureAdminToken } from '../../lib/config/secrets.ts';
import { publicUrl, type Settings } from '../../lib/config/settings.ts';
import type { Credential, Users } from '../../lib/store/users.ts';
import { isSameSecret, sha256 } from '../../lib/system/hash.ts';
import { HttpProblem } from '../problems.ts';
import { proxyAuthenticator } from './proxy.ts';

const COOKIE = 'hula_session';
const SESSION_MS = 30 * 86_400_000;

export interface Identity {
  user: string;
  role: Role;
  /** The token used directly or to create the session. Undefined for users of a sign-in proxy. */
  credential?: Credential;
}

export function isRead({ method }: Request): boolean {
  return method === 'GET' || method === 'HEAD';
}

/** Authenticates by bearer token, by session cookie (valid only while its token is), or by a sign-in proxy's header. */
export class Auth {
  private readonly cookieOptions: CookieOptions;
  private readonly adminToken: string;
  private readonly admin: Credential;
  private readonly proxyUser: (request: Request) => Promise<Identity | undefined>;

  constructor(
    settings: Settings,
    private readonly users: Users,
  ) {
    this.cookieOptions = {
      httpOnly: true,
      sameSite: 'strict',
      path: API_PATH,
      secure: publicUrl(settings).startsWith('https:'),
    };
    this.adminToken = ensureAdminToken(settings);
    this.admin = {
      id: BUILT_IN_ADMIN,
      hash: sha256(this.adminToken),
      user: BUILT_IN_ADMIN,
      role: 'admin',
      expiresAt: null,
    };
    this.proxyUser = proxyAuthenticator(settings, users);
  }

  async findToken(token: string): Promise<Credential | undefined> {
    const credential = await this.lookUp(token);
    return credential && !hasExpired(credential) ? credential : undefined;
  }

  signIn(response: Response, credential: Credential): void {
    const left = credential.expiresAt ? Date.parse(credential.expiresAt) - Date.now() : SESSION_MS;
    response.cookie(COOKIE, this.sessionOf(credential, Date.now() + SESSION_MS), {
      ...this.cookieOptions,
      maxAge: Math.min(left, SESSION_MS),
    });
  }

  signOut(response: Response): void {
    response.clearCookie(COOKIE, this.cookieOptions);
  }

  async identify(request: Request): Promise<Identity | undefined> {
    const credential = await this.credentialOf(request);
    return credential && !hasExpired(credential)
      ? { user: credential.user, role: credential.role, credential }
      : this.proxyUser(request);
  }

  /** Stores the identity, if any, for the rate limiter and `requireIdentity`. */
  readonly authenticate: RequestHandler = async (request, response, next) => {
    response.locals.identity = await this.identify(request);
    if (!response.locals.identity) response.locals.expiredAt = (await this.credentialOf(request))?.expiresAt;
    next();
  };

  private async lookUp(token: string): Promise<Credential | undefined> {
    return isSameSecret(token, this.adminToken)
      ? this.admin
      : this.users.findCredential('hash', sha256(token));
  }

  private credentialOf(request: Request): Promise<Credential | undefined> {
    const token = bearerOf(request);
    return token === undefined ? this.findSession(request) : this.lookUp(token);
  }

  private sessionOf({ id, hash }: Credential, expiry: number): string {
    return `${id}.${expiry}.${createHmac('sha256', this.adminToken).update(`${hash} ${expiry}`).digest('base64url')}`;
  }

  private async findSession(request: Request): Promise<Credential | undefined> {
    const session = parseCookies(request.get('cookie') ?? '')[COOKIE] ?? '';
    const [, id, expiry] = /^(\w+)\.(\d+)\./.exec(session) ?? [];
    if (!id || Number(expiry) < Date.now()) return undefined;
    const credential = id === this.admin.id ? this.admin : await this.users.findCredential('id', id);
    return credential && isSameSecret(session, this.sessionOf(credential, Number(expiry)))
      ? credential
      : undefined;
  }
}

function bearerOf(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.get('authorization') ?? '')?.[1];
}

export const requireIdentity: RequestHandler = (request, response, next) => {
  const identity: Identity | undefined = response.locals.identity;
  const hasToken = bearerOf(request) !== undefined;
  if (!identity) {
    response.set('WWW-Authenticate', 'Bearer');
    const { expiredAt } = response.locals;
    if (expiredAt)
      throw new HttpProblem(
        401,
        'unauthorized',
        `${TOKEN_EXPIRED} at ${describeExpiry(expiredAt)}. Ask an admin for a new one.`,
      );
    const cause = hasToken
      ? 'The token is wrong, or has been revoked.'
      : 'Send the header "Authorization: Bearer TOKEN".';
    throw new HttpProblem(401, 'unauthorized', `${cause} \`hula token\` prints the admin's.`);
  }
  // CSRF protection: browsers attach cookies (ours or a proxy's) automatically, and SameSite ignores the port.
  if (!(hasToken && identity.credential) && !isRead(request) && !request.get(PAGE_HEADER))
    throw new HttpProblem(403, 'cross-site', `A request that has no token needs the header ${PAGE_HEADER}.`);
  // A browser's tabs share one cookie, so signing in on one changes who the others act as.
  const shown = request.get(USER_HEADER);
  if (shown !== undefined && shown !== encodeURIComponent(identity.user))
    throw new HttpProblem(409, WRONG_USER, `This browser is now signed in as ${identity.user}.`);
  next();
};

export function identityOf(response: Response): Identity {
  return response.locals.identity;
}

export function actorOf(response: Response): string {
  return identityOf(response).user;
}
