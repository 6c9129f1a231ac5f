import { requireSecret } from '../config/secrets.ts';
import { installationToken } from './github/app.ts';
import { errorCodeFor } from './http.ts';
import type { Service } from './service.ts';

function basic(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

/** The Authorization headers for a connection's API and for its git. */
export async function authorizationsFor(service: Service): Promise<{ api: string; git: string }> {
  const { type, url, user, app, tokenEnv = '' } = service.connection;
  const token = app
    ? await installationToken(service, app)
    : requireSecret(
        service.settings,
        tokenEnv,
        errorCodeFor(service, 'auth'),
        `The connection to ${url} has no token`,
      );
  const bearer = `Bearer ${token}`;

  switch (type) {
    case 'github':
      return { api: bearer, git: basic('x-access-token', token) };
    case 'gitea':
      return { api: `token ${token}`, git: basic('x-access-token', token) };
    case 'gitlab':
      return { api: bearer, git: basic('oauth2', token) };
    case 'bitbucket':
      // A personal API token is used with an email address. An access token has no user.
      return user
        ? { api: basic(user, token), git: basic('x-bitbucket-api-token-auth', token) }
        : { api: bearer, git: basic('x-token-auth', token) };
    default:
      return { api: user ? basic(user, token) : bearer, git: bearer };
  }
}
