import { BlockingError } from '../system/errors.ts';
import { HEADER_VALUE } from './fields.ts';
import { findKnownModel, type KnownModel } from './known-models.ts';
import { MODEL_STEPS, type ModelProfile, type ModelStep, modelProfileSchema } from './model-schema.ts';
import { proxyFor } from './network.ts';
import { requireSecret } from './secrets.ts';
import type { Settings } from './settings.ts';

const OPENAI = { url: 'https://api.openai.com/v1', model: 'gpt-5.4' };
const ANTHROPIC = { url: 'https://api.anthropic.com', model: 'claude-sonnet-5-5' };
const USUAL_CONTEXT_TOKENS = 128_000;

export interface Model extends ModelProfile {
  /** The name of its profile in `hula.yml`, if it has one. */
  profile: string | undefined;
  model: string;
  baseUrl: string;
  apiKey: string | undefined;
  api: NonNullable<ModelProfile['api']>;
  headers: Record<string, string>;
  contextTokens: number;
  known: KnownModel | undefined;
  /** The HTTP proxy to connect through. */
  proxy: string | undefined;
}

export function isOpenAi(baseUrl: string): boolean {
  return /(^|\.)(openai|(openai|cognitiveservices)\.azure)\.com$/.test(new URL(baseUrl).hostname);
}

export function isAnthropic(baseUrl: string): boolean {
  return new URL(baseUrl).origin === ANTHROPIC.url;
}

export const NO_MODEL_ADVICE =
  'Set OPENAI_API_KEY or ANTHROPIC_API_KEY in .env, or OPENAI_BASE_URL and HULA_MODEL for another OpenAI-compatible server.';

/** A key that happens to be in the environment must not send code to Anthropic when another server was meant. */
export function defaultModelName({ env, config }: Settings): string {
  const hasOtherServer =
    env.OPENAI_API_KEY ||
    env.OPENAI_BASE_URL ||
    Object.values(config.models).some(({ baseUrl }) => baseUrl && !isAnthropic(baseUrl));
  return env.HULA_MODEL ?? (env.ANTHROPIC_API_KEY && !hasOtherServer ? ANTHROPIC : OPENAI).model;
}

function profileNamed({ config }: Settings, name: string): ModelProfile | undefined {
  return Object.hasOwn(config.models, name) ? config.models[name] : undefined;
}

/** The name of the model or profile that does a step for a task with this model. */
function modelNameFor(settings: Settings, name: string | null, step?: ModelStep): string {
  const wanted = name ?? defaultModelName(settings);
  const { code, ...steps } = profileNamed(settings, wanted)?.steps ?? {};
  return (step && { code, repair: code, ...steps }[step]) ?? wanted;
}

/** The server, and the variable with its key. A default key goes to no server but its own. */
function serverFor({ env }: Settings, profile: ModelProfile, model: string): [url: string, keyEnv?: string] {
  const isClaude = profile.api ? profile.api === 'messages' : model.startsWith('claude');
  const url = profile.baseUrl ?? env.OPENAI_BASE_URL ?? (isClaude ? ANTHROPIC : OPENAI).url;
  const isDefault = !profile.baseUrl && (env.OPENAI_BASE_URL || !isClaude);
  // OPENAI_BASE_URL may itself name Anthropic, with its key in OPENAI_API_KEY.
  if (isAnthropic(url) && !(isDefault && env.OPENAI_API_KEY)) return [url, 'ANTHROPIC_API_KEY'];
  return [url, isDefault ? 'OPENAI_API_KEY' : undefined];
}

function headersOf(settings: Settings, { headers }: ModelProfile, wanted: string): Record<string, string> {
  const secret = (header: string, variable: string): string => {
    const subject = `The model ${wanted} has no value for its header ${header}`;
    const value = requireSecret(settings, variable, 'no-model', subject);
    if (HEADER_VALUE.test(value)) return value;
    throw new BlockingError('no-model', `${subject}.`, `${variable} must be one line of plain ASCII.`);
  };
  return Object.fromEntries(
    Object.entries(headers).map(([header, value]) => [
      header,
      typeof value === 'string' ? value : secret(header, value.env),
    ]),
  );
}

/** A name is a profile in `hula.yml`, or else a model on the default server. */
export function findModel(settings: Settings, name: string | null, step?: ModelStep): Model | undefined {
  const { env, variables } = settings;
  const wanted = modelNameFor(settings, name, step);
  const configured = profileNamed(settings, wanted);
  const profile = configured ?? modelProfileSchema.parse({});
  const model = profile.model ?? wanted;

  const [baseUrl, usualKeyEnv] = serverFor(settings, profile, model);
  const apiKeyEnv = profile.apiKeyEnv ?? usualKeyEnv;
  const apiKey =
    profile.apiKeyEnv || (isAnthropic(baseUrl) && Object.keys(profile.headers).length === 0)
      ? requireSecret(settings, apiKeyEnv ?? '', 'no-model', `The model ${wanted} has no key`)
      : variables[apiKeyEnv ?? ''];
  if (!apiKey && !profile.baseUrl && !env.OPENAI_BASE_URL) return undefined;

  const known = findKnownModel(baseUrl, model);
  return {
    ...profile,
    profile: configured && wanted,
    model,
    baseUrl,
    apiKeyEnv,
    apiKey,
    api: profile.api ?? (isAnthropic(baseUrl) ? 'messages' : isOpenAi(baseUrl) ? 'responses' : 'chat'),
    headers: headersOf(settings, profile, wanted),
    reasoningEffort: profile.reasoningEffort ?? env.HULA_REASONING_EFFORT,
    contextTokens: profile.contextTokens ?? known?.contextTokens ?? USUAL_CONTEXT_TOKENS,
    known,
    proxy: proxyFor(settings, new URL(baseUrl))?.href,
  };
}

export function requireModel(settings: Settings, name: string | null, step?: ModelStep): Model {
  const model = findModel(settings, name, step);
  if (!model) throw new BlockingError('no-model', 'No model is configured.', NO_MODEL_ADVICE);
  return model;
}

/** The models and profiles that a task with this model calls. */
export function modelNamesOf(settings: Settings, name: string | null): string[] {
  return [...new Set(MODEL_STEPS.map((step) => modelNameFor(settings, name, step)))];
}

export function hasPrices(settings: Settings, name: string): boolean {
  return MODEL_STEPS.map((step) => requireModel(settings, name, step)).every(
    ({ price, known }) => price || known,
  );
}
