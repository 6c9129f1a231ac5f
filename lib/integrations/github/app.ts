import { createSign } from 'node:crypto';
import { z } from 'zod';
import type { Connection } from '../../config/schema.ts';
import { requireSecret } from '../../config/secrets.ts';
import { BlockingError } from '../../system/errors.ts';
import { encodePath, ServiceClient, time } from '../http.ts';
import type { Service } from '../service.ts';

type App = NonNullable<Connection['app']>;

const RENEW_BEFORE_MS = 10 * 60_000;

const tokens = new Map<string, { token: string; expires_at: number }>();

export function githubApiUrl({ url, apiUrl }: Connection): string {
  const { hostname } = new URL(url);
  return (
    apiUrl ??
    (hostname === 'github.com' || hostname.endsWith('.ghe.com') ? `https://api.${hostname}` : `${url}/api/v3`)
  );
}

function signJwt({ settings }: Service, { id, privateKeyEnv }: App): string {
  const key = requireSecret(settings, privateKeyEnv, 'forge-auth', 'The GitHub App has no private key');
  const now = Math.floor(Date.now() / 1000);
  // Backdated to allow for clock skew.
  const parts = [
    { alg: 'RS256', typ: 'JWT' },
    { iat: now - 60, exp: now + 480, iss: id },
  ];
  const claim = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  try {
    return `${claim}.${createSign('RSA-SHA256').update(claim).sign(key.replaceAll('\\n', '\n'), 'base64url')}`;
  } catch {
    throw new BlockingError(
      'forge-auth',
      `${privateKeyEnv} does not hold a private key.`,
      "Put the whole of the App's .pem file in it.",
    );
  }
}

function appClient(service: Service, app: App): ServiceClient {
  return new ServiceClient(
    service,
    githubApiUrl(service.connection),
    async () => `Bearer ${signJwt(service, app)}`,
  );
}

/** The author of the App's comments. */
export async function appLogin(service: Service, app: App): Promise<string> {
  return `${(await appClient(service, app).get('/app', z.object({ slug: z.string() }))).slug}[bot]`;
}

/** An installation token for this repository only, valid for an hour. */
export async function installationToken(service: Service, app: App): Promise<string> {
  const key = `${service.connection.url} ${app.id} ${service.project.toLowerCase()}`;
  const known = tokens.get(key);
  if (known && known.expires_at - Date.now() > RENEW_BEFORE_MS) return known.token;

  const client = appClient(service, app);
  const { id } = await client.get(
    `/repos/${encodePath(service.project)}/installation`,
    z.object({ id: z.int() }),
  );
  const granted = await client.post(
    `/app/installations/${id}/access_tokens`,
    z.object({ token: z.string(), expires_at: time }),
    {
      repositories: service.project.split('/').slice(1),
    },
  );
  tokens.set(key, granted);
  return granted.token;
}
