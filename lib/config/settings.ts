import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';
import { validate } from '../../contracts/validation.ts';
import { InputError } from '../system/errors.ts';
import { readUserText } from '../system/user-files.ts';
import type { Variables } from '../system/variables.ts';
import { parseYaml } from '../system/yaml.ts';
import { readDotenv } from './dotenv.ts';
import { type EnvironmentSettings, environmentSchema } from './env-schema.ts';
import { type Config, configSchema } from './schema.ts';
import { isTracked } from './tracked.ts';

export const DEFAULT_PORT = 4852;

export interface Settings {
  home: string;
  env: EnvironmentSettings;
  config: Config;
  /** The environment over the `.env` files, for the secrets that `hula.yml` names. */
  variables: Variables;
  /** The process's own environment, for the programs that we start. */
  inherited: Variables;
  /** The files that settings were read from. */
  sources: string[];
}

/** By the file's text. Each request and step reads the settings, and parsing them is most of that work. */
const configs = new LRUCache<string, Config, string>({
  max: 8,
  memoMethod: (text, _stale, { context: fileName }) => parseYaml(text, configSchema, fileName),
});

/** Reads the settings each time, so that a change to `.env` or `hula.yml` needs no restart. */
export function loadSettings(inherited: Variables = process.env, folder = process.cwd()): Settings {
  const localFile = join(folder, '.env');
  const localEnv = isFile(localFile) && !isTracked(localFile) ? readDotenv(localFile) : undefined;
  const local = { ...withoutBlanks(localEnv?.values), ...withoutBlanks(inherited) };
  const toPath = (path: string): string =>
    resolve(folder, path.replace(/^~(?=\/|$)/, local.HOME ?? homedir()));

  const home = toPath(local.HULA_HOME ?? '~/.hula');
  const homeFile = join(home, '.env');
  const homeEnv = isFile(homeFile) ? readDotenv(homeFile) : undefined;
  const variables = { ...withoutBlanks(homeEnv?.values), ...local };

  const env = validate(environmentSchema, variables);
  if (!env.ok) {
    const key = env.errors[0]?.field ?? '';
    const place = inherited[key] ? undefined : (localEnv?.placeOf(key) ?? homeEnv?.placeOf(key));
    throw new InputError(place ? `${place}: ${env.message}` : env.message);
  }

  const configFile = env.value.HULA_CONFIG ? toPath(env.value.HULA_CONFIG) : findConfigFile(folder, home);
  const config = configs.memo(configFile ? readUserText(configFile) : '', { context: configFile ?? '' });

  const sources = [localEnv && localFile, homeEnv && homeFile, configFile].flatMap((path) => path ?? []);
  return { home, env: env.value, config, variables, inherited, sources: [...new Set(sources)] };
}

/** Gives a reader that falls back on the last settings that could be read. */
export function keepingLastGood(readSettings: () => Settings): () => Settings {
  let latest = readSettings();
  return () => {
    try {
      latest = readSettings();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
    return latest;
  };
}

function findConfigFile(folder: string, home: string): string | undefined {
  const [local, own] = [join(folder, 'hula.yml'), join(home, 'hula.yml')];
  if (local !== own && isFile(local) && isTracked(local))
    throw new InputError(
      `${local}: is tracked by git, so it may be anyone's. Name the file to use in HULA_CONFIG. A repository's own settings go in .hula.yml.`,
    );
  return [local, own].find(isFile);
}

/** The address at which this machine reaches the API. */
export function localUrl({ env }: Settings, port = env.HULA_PORT ?? DEFAULT_PORT): string {
  const host = ['0.0.0.0', '::'].includes(env.HULA_HOST) ? '127.0.0.1' : env.HULA_HOST;
  return `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
}

/** The address that goes into links. */
export function publicUrl(settings: Settings): string {
  return settings.env.HULA_URL ?? localUrl(settings);
}

function isFile(path: string): boolean {
  // Python projects often keep a virtual environment in a folder named .env.
  return existsSync(path) && statSync(path).isFile();
}

function withoutBlanks(variables: Variables = {}): Variables {
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => value?.trim()));
}
