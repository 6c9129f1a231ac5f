import { Blocker } from '../system/faults.ts';
import { type ModelProfile, modelProfileSchema } from './schema.ts';
import type { Settings } from './settings.ts';

const OPENAI_URL = 'https://api.openai.com/v1';

export interface Model extends ModelProfile {
  model: string;
  baseUrl: string;
  apiKey: string | undefined;
}

export const NO_MODEL_ADVICE =
  'Set OPENAI_API_KEY in .env, or OPENAI_BASE_URL and HULA_MODEL for another OpenAI-compatible server.';

/** A name is a profile in `hula.yml`, or else a model on the default server. */
export function findModel({ env, config, variables }: Settings, name: string | null): Model | undefined {
  const wanted = name ?? env.HULA_MODEL;
  const configured = Object.hasOwn(config.models, wanted) ? config.models[wanted] : undefined;
  const profile = configured ?? modelProfileSchema.parse({});

  // The default key belongs to the default server, and goes to no other.
  const defaultKey = profile.baseUrl ? undefined : env.OPENAI_API_KEY;
  const apiKey = profile.apiKeyEnv ? variables[profile.apiKeyEnv] : defaultKey;
  if (profile.apiKeyEnv && !apiKey) {
    throw new Blocker('no-model', `The model ${wanted} has no key.`, `Set ${profile.apiKeyEnv} in .env.`);
  }

  const baseUrl = profile.baseUrl ?? env.OPENAI_BASE_URL;
  if (!apiKey && !baseUrl) return undefined;
  return { ...profile, model: profile.model ?? wanted, baseUrl: baseUrl ?? OPENAI_URL, apiKey };
}

export function requireModel(settings: Settings, name: string | null): Model {
  const model = findModel(settings, name);
  if (!model) throw new Blocker('no-model', 'No model is configured.', NO_MODEL_ADVICE);
  return model;
}
