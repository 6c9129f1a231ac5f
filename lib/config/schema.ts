import { z } from 'zod';
import { duration, filePath, name, repoAddress } from '../../contracts/fields.ts';
import { budgetSchema, GATES, STRATEGIES, timersSchema } from '../../contracts/task.ts';

const WEB_ADDRESS_HELP = 'must be an address that starts with http:// or https://';
const webAddress = z
  .url({ protocol: /^https?$/, error: WEB_ADDRESS_HELP, abort: true })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'must not hold a user name or password')
  .transform((url) => url.replace(/\/+$/, ''));

const variableName = z
  .string()
  .regex(/^[A-Z_][A-Z0-9_]*$/, 'must be the name of an environment variable, not the secret itself');

const sandboxMode = z.enum(['bubblewrap', 'sandbox-runtime', 'none']);
export type SandboxMode = z.infer<typeof sandboxMode>;

const PORT_HELP = 'must be a port number from 1 to 65535';
const port = z.coerce.number(PORT_HELP).int(PORT_HELP).min(1, PORT_HELP).max(65_535, PORT_HELP);

export const environmentSchema = z.object({
  OPENAI_API_KEY: z
    .string()
    .regex(/^[\x21-\x7e]+$/, 'must be plain ASCII with no spaces')
    .optional(),
  OPENAI_BASE_URL: webAddress.optional(),
  HULA_MODEL: name.default('gpt-5.4'),
  HULA_CONFIG: z.string().optional(),
  HULA_HOST: z.string().default('127.0.0.1'),
  HULA_PORT: port.optional(),
  HULA_URL: webAddress.optional(),
  HULA_TOKEN: z
    .string()
    .regex(/^[\x21-\x7e]+$/, 'must be plain ASCII with no spaces')
    .optional(),
  HULA_SANDBOX: sandboxMode.optional(),
  HULA_DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'must start with postgres://; leave it unset for SQLite')
    .optional(),
  HULA_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  HULA_TASK_QUEUE: name.default('hula'),
  HULA_TEMPORAL_CLI: z.string().optional(),
  HULA_TEMPORAL_PORT: port.optional(),
  HULA_TEMPORAL_UI_PORT: port.optional(),
  HULA_TEMPORAL_UI_URL: webAddress.optional(),
  TEMPORAL_ADDRESS: z.string().optional(),
  TEMPORAL_NAMESPACE: name.default('default'),
  TEMPORAL_API_KEY: z.string().optional(),
  TEMPORAL_TLS: z.stringbool('must be true or false').optional(),
  TEMPORAL_TLS_CLIENT_CERT_PATH: z.string().optional(),
  TEMPORAL_TLS_CLIENT_KEY_PATH: z.string().optional(),
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: z.string().optional(),
  TEMPORAL_TLS_SERVER_NAME: z.string().optional(),
});
export type Environment = z.infer<typeof environmentSchema>;

const shellCommand = z.string().trim().min(1).max(10_000);

export const SYNTAX_CHECK = 'syntax';

const plainVariables = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable'),
  z.union([z.string().regex(/^[^\0]*$/), z.number(), z.boolean()]).transform(String),
);

const commandList = z
  .union([z.array(shellCommand).max(20), shellCommand])
  .transform((commands) => [commands].flat());

const checkConfigSchema = z.strictObject({
  name,
  run: shellCommand,
  timeout: duration.optional(),
  paths: z.array(filePath).max(50).optional(),
  test: z.boolean().optional(),
});

/** A repository's own `.hula.yml`. What it leaves out is detected. */
export const repoConfigSchema = z.strictObject({
  setup: commandList.optional(),
  setupInputs: z.array(filePath).max(50).default([]),
  fixers: commandList.optional(),
  checks: z
    .array(checkConfigSchema)
    .max(50)
    .refine(
      (checks) => new Set([SYNTAX_CHECK, ...checks.map((check) => check.name)]).size === checks.length + 1,
      `each check needs a name of its own, and "${SYNTAX_CHECK}" is taken`,
    )
    .optional(),
  coverage: shellCommand.optional(),
  env: plainVariables.default({}),
});
export type RepoConfig = z.infer<typeof repoConfigSchema>;

const pricePerMillion = z.number().nonnegative();

export const modelProfileSchema = z.strictObject({
  model: name.optional(),
  baseUrl: webAddress.optional(),
  apiKeyEnv: variableName.optional(),
  contextTokens: z.int().min(2_048).default(128_000),
  maxOutputTokens: z.int().positive().optional(),
  temperature: z.number().min(0).max(2).optional(),
  jsonMode: z.boolean().default(false),
  api: z.enum(['chat', 'responses']).optional(),
  tools: z.boolean().default(true),
  timeout: duration.default('10m'),
  price: z
    .strictObject({
      input: pricePerMillion,
      output: pricePerMillion,
      cachedInput: pricePerMillion.optional(),
    })
    .optional(),
});
export type ModelProfile = z.infer<typeof modelProfileSchema>;

const connectionSchema = z.strictObject({
  type: z.enum(['github', 'gitea']),
  url: webAddress,
  apiUrl: webAddress.optional(),
  tokenEnv: variableName,
});
export type ConnectionConfig = z.infer<typeof connectionSchema>;

const hostPattern = z
  .string()
  .toLowerCase()
  .regex(
    /^(\*\.)?[a-z0-9][a-z0-9.-]*(:\d{1,5})?$/,
    'must be a host name such as example.com, *.example.com or example.com:8443',
  );

const registrySchema = z.strictObject({
  url: webAddress,
  tokenEnv: variableName.optional(),
  user: name.optional(),
  replaces: z.enum(['npm', 'pypi', 'go', 'cargo', 'maven']).optional(),
});
export type RegistryConfig = z.infer<typeof registrySchema>;

const externalAgentSchema = z
  .strictObject({
    preset: z.enum(['opencode']).optional(),
    run: shellCommand.optional(),
    env: plainVariables.default({}),
    allowedHosts: z.array(hostPattern).default([]),
    timeout: duration.default('30m'),
  })
  .refine(({ preset, run }) => !(preset && run), 'takes preset or run, not both');
export type ExternalAgentConfig = z.infer<typeof externalAgentSchema>;

const gitIdentity = name.regex(/^[^<>]+$/, 'must not hold < or >');

/** The operator's `hula.yml`. */
export const configSchema = z.strictObject({
  models: z.record(z.string(), modelProfileSchema).default({}),
  connections: z.array(connectionSchema).default([]),
  repositories: z
    .array(repoConfigSchema.extend({ repo: repoAddress, sandbox: sandboxMode.optional() }))
    .default([]),
  sandbox: sandboxMode.default(process.platform === 'darwin' ? 'sandbox-runtime' : 'bubblewrap'),
  network: z
    .strictObject({
      allowedHosts: z.array(hostPattern).default([]),
      publicRegistries: z.boolean().default(true),
      registries: z.array(registrySchema).default([]),
    })
    .prefault({}),
  strategy: z.enum(STRATEGIES).default('swe-agent'),
  strategies: z
    .strictObject({
      'swe-agent': z.strictObject({ steps: z.int().min(1).max(1_000).default(150) }).prefault({}),
      agentless: z.strictObject({ candidates: z.int().min(1).max(20).default(4) }).prefault({}),
      bm25: z.strictObject({ tokens: z.int().min(500).default(27_000) }).prefault({}),
      external: externalAgentSchema.prefault({}),
    })
    .prefault({}),
  checks: z
    .strictObject({
      timeout: duration.default('10m'),
      setupTimeout: duration.default('20m'),
      memoryMb: z.int().min(64).default(4_096),
      processes: z.int().min(8).default(512),
      repairAttempts: z.int().min(0).max(10).default(3),
      readablePaths: z.array(z.string().regex(/^\/./, 'must be an absolute path below /')).default([]),
    })
    .prefault({}),
  budget: budgetSchema.partial().default({}),
  timers: timersSchema.partial().default({}),
  tries: z.int().min(1).max(50).default(8),
  policy: z.strictObject({ requiredGates: z.array(z.enum(GATES)).default([]) }).prefault({}),
  author: z
    .strictObject({ name: gitIdentity, email: gitIdentity })
    .default({ name: 'HULA', email: 'hula@localhost' }),
});
export type Config = z.infer<typeof configSchema>;
