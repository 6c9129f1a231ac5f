import { z } from 'zod';
import { duration, name, repoAddress } from '../../contracts/fields.ts';
import { budgetSchema, GATES, timersSchema } from '../../contracts/task.ts';

const WEB_ADDRESS_HELP = 'must be an address that starts with http:// or https://';
const webAddress = z
  .url({ protocol: /^https?$/, error: WEB_ADDRESS_HELP, abort: true })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'must not hold a user name or password')
  .transform((url) => url.replace(/\/+$/, ''));

const variableName = z
  .string()
  .regex(/^[A-Z_][A-Z0-9_]*$/, 'must be the name of an environment variable, not the secret itself');

const sandboxMode = z.enum(['bubblewrap', 'none']);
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

/** A repository's own `.hula.yml`. */
export const repoConfigSchema = z.strictObject({
  setup: z
    .union([z.array(shellCommand).max(20), shellCommand])
    .default([])
    .transform((commands) => [commands].flat()),
  checks: z
    .array(z.strictObject({ name, run: shellCommand, timeout: duration.optional() }))
    .max(50)
    .refine(
      (checks) => new Set([SYNTAX_CHECK, ...checks.map((check) => check.name)]).size === checks.length + 1,
      `each check needs a name of its own, and "${SYNTAX_CHECK}" is taken`,
    )
    .default([]),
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

const gitIdentity = name.regex(/^[^<>]+$/, 'must not hold < or >');

/** The operator's `hula.yml`. */
export const configSchema = z.strictObject({
  models: z.record(z.string(), modelProfileSchema).default({}),
  connections: z.array(connectionSchema).default([]),
  repositories: z
    .array(repoConfigSchema.extend({ repo: repoAddress, sandbox: sandboxMode.optional() }))
    .default([]),
  sandbox: sandboxMode.default('bubblewrap'),
  checks: z
    .strictObject({
      timeout: duration.default('10m'),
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
