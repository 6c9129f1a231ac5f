import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BlockingError, errorCode, InputError } from '../system/errors.ts';
import type { Variables } from '../system/variables.ts';
import { variablesNamedIn } from './fields.ts';
import { variablesOfServer } from './mcp-schema.ts';
import type { Settings } from './settings.ts';

const MIN_SECRET_LENGTH = 8;
const MIN_TOKEN_LENGTH = 16;
const OWN_TOKEN = /\bhula_(?=[\w-]*[A-Z])[\w-]{32}(?![\w-])/g;

export function newToken(): string {
  return `hula_${randomBytes(24).toString('base64url')}`;
}

function secretNames({ config }: Pick<Settings, 'config'>): string[] {
  return [
    'OPENAI_API_KEY',
    'ANTHROPIC_API_KEY',
    'HULA_TOKEN',
    'HULA_DATABASE_URL',
    'TEMPORAL_API_KEY',
    'GITHUB_TOKEN',
    ...config.connections.flatMap(({ tokenEnv, app, webhookSecretEnv }) =>
      [tokenEnv, app?.privateKeyEnv, webhookSecretEnv].flatMap((name) => name ?? []),
    ),
    ...(config.signInProxy?.secretEnv ? [config.signInProxy.secretEnv] : []),
    ...config.notifications.map(({ urlEnv }) => urlEnv),
    ...config.network.registries.flatMap((registry) => registry.tokenEnv ?? []),
    ...Object.values(config.models).flatMap(({ apiKeyEnv, headers }) => [
      ...(apiKeyEnv ? [apiKeyEnv] : []),
      ...variablesNamedIn(Object.values(headers)),
    ]),
    ...Object.values(config.mcpServers).flatMap(variablesOfServer),
  ];
}

function withoutScheme(value: string): string {
  return value.replace(/^([\w-]*Bearer|Basic|Token|ApiKey) /i, '');
}

/** A shorter value would be found in ordinary text. */
export function isRedactable(value: string): boolean {
  return withoutScheme(value).length >= MIN_SECRET_LENGTH;
}

function redactorFor(settings: Settings): (text: string) => string {
  const forms = secretNames(settings)
    .map((name) => settings.variables[name] ?? '')
    .filter(isRedactable)
    .map(withoutScheme)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
  // One secret may be part of another.
  const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  return (text) =>
    longestFirst
      .reduce((clean, form) => clean.replaceAll(form, '[secret]'), text)
      .replace(OWN_TOKEN, '[secret]');
}

/** Servers sometimes quote a key back, as it is, in JSON or in an address. */
export function redact(text: string, settings: Settings): string {
  return redactorFor(settings)(text);
}

/** The same for each key and text in a JSON value. */
export function redactJson<T>(value: T, settings: Settings): T {
  const clean = redactorFor(settings);
  return JSON.parse(JSON.stringify(value), (_key, inner) => {
    if (typeof inner === 'string') return clean(inner);
    if (!inner || typeof inner !== 'object' || Array.isArray(inner)) return inner;
    return Object.fromEntries(Object.entries(inner).map(([key, entry]) => [clean(key), entry]));
  });
}

export function inheritedWithoutSecrets(settings: Settings): Variables {
  const secret = new Set(secretNames(settings));
  return Object.fromEntries(Object.entries(settings.inherited).filter(([name]) => !secret.has(name)));
}

export function storedAdminToken({ home }: Settings): string | undefined {
  const path = join(home, 'token');
  return existsSync(path) ? readFileSync(path, 'utf8').trim() || undefined : undefined;
}

/** The admin token: HULA_TOKEN, or else one that is generated on first start. */
export function ensureAdminToken(settings: Settings): string {
  const known = settings.env.HULA_TOKEN ?? storedAdminToken(settings);
  if (known && known.length < MIN_TOKEN_LENGTH)
    throw new InputError(
      `HULA_TOKEN: must have at least ${MIN_TOKEN_LENGTH} characters. \`openssl rand -hex 24\` generates one.`,
    );
  if (known) return known;

  const token = newToken();
  const path = join(settings.home, 'token');
  const tempPath = `${path}.${process.pid}`;
  mkdirSync(settings.home, { recursive: true, mode: 0o700 });
  writeFileSync(tempPath, `${token}\n`, { mode: 0o600 });
  try {
    // Linking is atomic, and fails if another process created the token first.
    linkSync(tempPath, path);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(tempPath);
  }
  return storedAdminToken(settings) ?? token;
}

/** The value of a variable that `hula.yml` names. */
export function requireSecret({ variables }: Settings, name: string, code: string, subject: string): string {
  const secret = variables[name];
  if (!secret) throw new BlockingError(code, `${subject}.`, `Set ${name} in .env.`);
  return secret;
}
