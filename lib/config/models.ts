import { BlockingError } from '../system/errors.ts';
import { proxyFor } from './network.ts';
import { type ModelProfile, modelProfileSchema } from './schema.ts';
import type { Settings } from './settings.ts';

const OPENAI_URL = 'https://api.openai.com/v1';

export interface Model extends ModelProfile {
  model: string;
  baseUrl: string;
  apiKey: string | undefined;
  api: NonNullable<ModelProfile['api']>;
  /** The HTTP proxy to connect through. */
  proxy: string | undefined;
}

export function isOpenAi(baseUrl: string): boolean {
  return /(^|\.)(openai|azure)\.com$/.test(new URL(baseUrl).hostname);
}

export const NO_MODEL_ADVICE =
  'Set OPENAI_API_KEY in .env, or OPENAI_BASE_URL and HULA_MODEL for another OpenAI-compatible server.';

/** A name is a profile in `hula.yml`, or else a model on the default server. */
export function findModel(settings: Settings, name: string | null): Model | undefined {
  const { env, config, variables } = settings;
  const wanted = name ?? env.HULA_MODEL;
  const configured = Object.hasOwn(config.models, wanted) ? config.models[wanted] : undefined;
  const profile = configured ?? modelProfileSchema.parse({});

  // Never send the default key to another server.
  const defaultKey = profile.baseUrl ? undefined : env.OPENAI_API_KEY;
  const apiKey = profile.apiKeyEnv ? variables[profile.apiKeyEnv] : defaultKey;
  if (profile.apiKeyEnv && !apiKey) {
    throw new BlockingError(
      'no-model',
      `The model ${wanted} has no key.`,
      `Set ${profile.apiKeyEnv} in .env.`,
    );
  }

  const server = profile.baseUrl ?? env.OPENAI_BASE_URL;
  if (!apiKey && !server) return undefined;
  const baseUrl = server ?? OPENAI_URL;
  const api = profile.api ?? (/(^|\.)openai\.com$/.test(new URL(baseUrl).hostname) ? 'responses' : 'chat');
  const proxy = proxyFor(settings, new URL(baseUrl))?.href;
  return { ...profile, model: profile.model ?? wanted, baseUrl, apiKey, api, proxy };
}

export function requireModel(settings: Settings, name: string | null): Model {
  const model = findModel(settings, name);
  if (!model) throw new BlockingError('no-model', 'No model is configured.', NO_MODEL_ADVICE);
  return model;
}
