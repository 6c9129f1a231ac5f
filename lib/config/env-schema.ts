import { z } from 'zod';
import { duration, name } from '../../contracts/fields.ts';
import { webAddress } from './fields.ts';
import { modelAddress, reasoningEffort } from './model-schema.ts';
import { sandboxMode } from './schema.ts';

const PORT_HELP = 'must be a port number from 1 to 65535';
const port = z.coerce.number(PORT_HELP).int(PORT_HELP).min(1, PORT_HELP).max(65_535, PORT_HELP);

const token = z.string().regex(/^[\x21-\x7e]+$/, 'must be plain ASCII with no spaces');

export const environmentSchema = z.object({
  OPENAI_API_KEY: token.optional(),
  OPENAI_BASE_URL: modelAddress.optional(),
  ANTHROPIC_API_KEY: token.optional(),
  HULA_MODEL: name.optional(),
  HULA_REASONING_EFFORT: reasoningEffort.optional(),
  HULA_CONFIG: z.string().optional(),
  HULA_HOST: z.string().default('127.0.0.1'),
  HULA_PORT: port.optional(),
  HULA_URL: webAddress.optional(),
  HULA_TOKEN: token.optional(),
  HULA_SANDBOX: sandboxMode.optional(),
  HULA_DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'must start with postgres://; leave it unset for SQLite')
    .optional(),
  HULA_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  HULA_TASK_QUEUE: name.default('hula'),
  HULA_WORKER_SLOTS: z.coerce.number('must be a number').int().min(1).max(1_000).default(16),
  HULA_WORKER_METRICS: z
    .string()
    .regex(
      /^(\d+(\.\d+){3}|\[[\da-f:]+\]):\d{1,5}$/i,
      'must be an IP address and a port, such as 127.0.0.1:9464',
    )
    .optional(),
  HULA_SHUTDOWN_GRACE: duration.default('8s'),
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
export type EnvironmentSettings = z.infer<typeof environmentSchema>;
