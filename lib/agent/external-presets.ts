import type { Model } from '../config/models.ts';
import type { ExternalAgentConfig } from '../config/schema.ts';
import type { ToolCall } from '../model/messages.ts';
import { shellWord } from '../system/shell.ts';
import { readArguments } from './calls.ts';

export interface Launch {
  run: string;
  env: Record<string, string>;
}

type Preset = (model: Model, relay: { url: string; key: string }) => Launch;

const USUAL_OUTPUT_TOKENS = 16_000;

/**
 * Gives an agent an empty folder for its settings. HOME stays, since the project's tools have their caches there,
 * and so a set-up could have left settings in it.
 */
const withEmptyHome = (variable: string): string => `export ${variable}="$(mktemp -d "$HOME/agent.XXXXXX")"`;

const claudeCode: Preset = ({ model, reasoningEffort: effort, maxOutputTokens }) => ({
  run: [
    `${withEmptyHome('CLAUDE_CONFIG_DIR')} && claude --print --model "$HULA_MODEL"`,
    // Nobody can answer a permission prompt, and the sandbox sets the limits.
    '--dangerously-skip-permissions --disallowedTools WebSearch,WebFetch,AskUserQuestion,EnterWorktree',
    // The checkout's own hooks and MCP servers are the change's to edit, so they do not steer the agent.
    '--setting-sources user --strict-mcp-config --no-session-persistence',
    ...(effort ? [`--effort ${effort === 'none' || effort === 'minimal' ? 'low' : effort}`] : []),
    '< "$HULA_PROMPT_FILE" 2>&1 > "$HULA_SUMMARY_FILE"',
  ].join(' '),
  env: {
    // It refuses to skip permissions as root, unless it knows of the sandbox.
    IS_SANDBOX: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    ANTHROPIC_DEFAULT_HAIKU_MODEL: model,
    CLAUDE_CODE_SUBAGENT_MODEL: model,
    ...(maxOutputTokens && { CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(maxOutputTokens) }),
  },
});

const codex: Preset = ({ reasoningEffort = 'medium', contextTokens }, relay) => {
  const settings = [
    'approval_policy="never"',
    'web_search="disabled"',
    'analytics.enabled=false',
    'features.plugins=false',
    `model_reasoning_effort="${reasoningEffort}"`,
    `model_context_window=${contextTokens}`,
    'model_provider="hula"',
    `model_providers.hula={name="HULA",base_url="${relay.url}",env_key="OPENAI_API_KEY",wire_api="responses"}`,
  ];
  return {
    run: [
      // Its own sandbox cannot start inside ours.
      `${withEmptyHome('CODEX_HOME')} && codex exec --sandbox danger-full-access --skip-git-repo-check --ephemeral`,
      ...settings.map((setting) => `--config ${shellWord(setting)}`),
      '--model "$HULA_MODEL" --output-last-message "$HULA_SUMMARY_FILE" - < "$HULA_PROMPT_FILE"',
    ].join(' '),
    env: {},
  };
};

const OPENCODE_CLIENTS = {
  chat: '@ai-sdk/openai-compatible',
  responses: '@ai-sdk/openai',
  messages: '@ai-sdk/anthropic',
};

const opencode: Preset = (model, relay) => ({
  run: 'opencode run --title HULA < "$HULA_PROMPT_FILE" 2>&1 > "$HULA_SUMMARY_FILE"',
  env: {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: `hula/${model.model}`,
      small_model: `hula/${model.model}`,
      enabled_providers: ['hula'],
      provider: {
        hula: {
          npm: OPENCODE_CLIENTS[model.api],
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

interface Program {
  launch: Preset;
  program: string;
  npmPackage: string;
  /** The only protocol that it speaks. */
  api?: Model['api'];
}

export const PRESETS: Record<NonNullable<ExternalAgentConfig['preset']>, Program> = {
  'claude-code': {
    launch: claudeCode,
    program: 'claude',
    npmPackage: '@anthropic-ai/claude-code',
    api: 'messages',
  },
  codex: { launch: codex, program: 'codex', npmPackage: '@openai/codex', api: 'responses' },
  opencode: { launch: opencode, program: 'opencode', npmPackage: 'opencode-ai' },
};

/** How the configured agent is started, or nothing if there is none. */
export function launchOf(
  { preset, run, env }: ExternalAgentConfig,
  ...rest: Parameters<Preset>
): Launch | undefined {
  const launch = preset ? PRESETS[preset].launch(...rest) : run && { run, env: {} };
  return launch ? { run: launch.run, env: { ...launch.env, ...env } } : undefined;
}

/** The arguments that say most about a call, under the names that agents give them. */
const MAIN_ARGUMENTS = ['command', 'cmd', 'file_path', 'filePath', 'pattern', 'path', 'description'];

/** A line for the timeline, of a call to a tool that HULA does not know. */
export function describeCall({ name, arguments: text }: ToolCall): string {
  const input: Record<string, unknown> = { ...readArguments(text) };
  const main = MAIN_ARGUMENTS.map((argument) => input[argument]).find(Boolean) ?? text;
  return `${name}: ${[main]
    .flat()
    .join(' ')
    .replace(/^\/workspace\/repo\//, '')}`;
}
