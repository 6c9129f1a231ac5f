import type { Model } from '../config/models.ts';
import type { ExternalAgentConfig } from '../config/schema.ts';

export interface Launch {
  run: string;
  env: Record<string, string>;
}

type Preset = (model: Model, relay: { url: string; key: string }) => Launch;

const USUAL_OUTPUT_TOKENS = 16_000;

const opencode: Preset = (model, relay) => ({
  run: 'opencode run --title HULA < "$HULA_PROMPT_FILE" 2>&1 > "$HULA_SUMMARY_FILE"',
  env: {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: `hula/${model.model}`,
      small_model: `hula/${model.model}`,
      enabled_providers: ['hula'],
      provider: {
        hula: {
          npm: model.api === 'responses' ? '@ai-sdk/openai' : '@ai-sdk/openai-compatible',
          options: { baseURL: relay.url, apiKey: relay.key },
          models: {
            [model.model]: {
              limit: { context: model.contextTokens, output: model.maxOutputTokens ?? USUAL_OUTPUT_TOKENS },
            },
          },
        },
      },
      // Nobody can answer a permission prompt, and the sandbox sets the limits.
      permission: { '*': 'allow', question: 'deny', webfetch: 'deny' },
      share: 'disabled',
      autoupdate: false,
      snapshot: false,
    }),
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  },
});

const PRESETS: Record<NonNullable<ExternalAgentConfig['preset']>, Preset> = { opencode };

/** How the configured agent is started, or nothing if there is none. */
export function launchOf(
  { preset, run, env }: ExternalAgentConfig,
  ...rest: Parameters<Preset>
): Launch | undefined {
  const launch = preset ? PRESETS[preset](...rest) : run && { run, env: {} };
  return launch ? { run: launch.run, env: { ...launch.env, ...env } } : undefined;
}
