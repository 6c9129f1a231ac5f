import { z } from 'zod';
import { duration, gitRef, name, repoAddress, toMilliseconds } from '../../contracts/fields.ts';
import { isSeveralNames, SEVERAL_NAMES } from '../../contracts/reviewers.ts';
import { MAX_STEP_HOURS, type StepKind } from '../../contracts/step-kinds.ts';
import {
  budgetSchema,
  GATES,
  type Gate,
  STRATEGIES,
  type StrategyName,
  type TaskDefaults,
  taskDefaultsSchema,
  timersSchema,
} from '../../contracts/task.ts';
import { ROLES } from '../../contracts/users.ts';
import { variableName, webAddress } from './fields.ts';
import { mcpServersSchema } from './mcp-schema.ts';
import { modelProfileSchema } from './model-schema.ts';
import { imageName, plainVariables, repoConfigSchema, shellCommand } from './repo-schema.ts';

export const sandboxMode = z.enum(['bubblewrap', 'sandbox-runtime', 'container', 'none']);
export type SandboxMode = z.infer<typeof sandboxMode>;

const loopSchema = z.strictObject({ steps: z.int().min(1).max(1_000).default(150) }).prefault({});

export const FORGE_TYPES = ['github', 'gitea', 'gitlab', 'bitbucket', 'bitbucket-dc'] as const;
export const TRACKER_TYPES = ['github', 'gitea', 'gitlab', 'jira', 'jira-dc'] as const;

const projectSchema = z.strictObject({
  project: name,
  component: name.optional(),
  repo: repoAddress.optional(),
  base: gitRef.optional(),
  ...taskDefaultsSchema.shape,
});

const connectionSchema = z
  .strictObject({
    type: z.enum([...new Set([...FORGE_TYPES, ...TRACKER_TYPES])]),
    name: z
      .string()
      .regex(/^[a-z][a-z0-9-]{0,39}$/, 'must be up to 40 small letters, digits and dashes')
      .optional(),
    url: webAddress,
    apiUrl: webAddress.optional(),
    user: name.optional(),
    tokenEnv: variableName.optional(),
    app: z.strictObject({ id: z.coerce.string().min(1), privateKeyEnv: variableName }).optional(),
    webhookSecretEnv: variableName.optional(),
    pollEvery: duration.optional(),
    label: name.default('hula'),
    allow: z.array(z.coerce.string()).default([]),
    ignore: z.array(z.coerce.string()).default([]),
    allowGroups: z.array(name).default([]),
    projects: z
      .array(z.preprocess((entry) => (typeof entry === 'string' ? { project: entry } : entry), projectSchema))
      .default([]),
    acceptanceField: name.optional(),
    transitions: z.strictObject({ started: name, pullRequest: name, merged: name }).partial().default({}),
    pullRequestReviewers: z.array(name).max(15).default([]),
    linksOnly: z.boolean().default(false),
  })
  .superRefine(({ type, user, tokenEnv, app, projects }, context) => {
    const refuse = (path: (string | number)[], message: string): void =>
      context.addIssue({ code: 'custom', path, message });
    if (app && type !== 'github') refuse(['app'], 'is only for GitHub');
    if (!app === !tokenEnv) refuse(['tokenEnv'], app ? 'cannot go together with app' : 'is required');
    if (type === 'jira' && !user) refuse(['user'], "is required: the email address of the token's account");
    const unmapped = type.startsWith('jira') ? projects.findIndex(({ repo }) => !repo) : -1;
    if (unmapped >= 0)
      refuse(['projects', unmapped, 'repo'], 'is required: a Jira project has no repository of its own');
  })
  .transform((connection) => ({ ...connection, name: connection.name ?? connection.type }));
export type Connection = z.infer<typeof connectionSchema>;

export const PUBLIC_GITHUB = connectionSchema.parse({
  type: 'github',
  url: 'https://github.com',
  tokenEnv: 'GITHUB_TOKEN',
});

const TEMPLATE_FIELDS = ['key', 'title', 'slug', 'id'] as const;

const template = name.refine(
  (text) => !/[{}]/.test(text.replace(new RegExp(`\\{(${TEMPLATE_FIELDS.join('|')})\\}`, 'g'), '')),
  `may hold only ${TEMPLATE_FIELDS.map((field) => `{${field}}`).join(', ')} in braces`,
);

const NOTICE_KINDS = ['review-requested', 'blocked', 'reminder', 'pull-request-opened', 'done'] as const;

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
  replaces: z.enum(['npm', 'pypi', 'go', 'cargo', 'maven', 'conda']).optional(),
});
export type RegistryConfig = z.infer<typeof registrySchema>;

const externalAgentSchema = z
  .strictObject({
    preset: z.enum(['claude-code', 'codex', 'opencode']).optional(),
    run: shellCommand.optional(),
    env: plainVariables.default({}),
    allowedHosts: z.array(hostPattern).default([]),
    timeout: duration.default('30m'),
  })
  .refine(({ preset, run }) => !(preset && run), 'takes preset or run, not both');
export type ExternalAgentConfig = z.infer<typeof externalAgentSchema>;

const signInProxySchema = z.strictObject({
  header: z.string().regex(/^[\w-]+$/, "must be a header's name, such as X-Forwarded-Email"),
  addresses: z
    .array(
      z.union(
        [z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()],
        'must be an IP address, or a range such as 10.0.0.0/8',
      ),
    )
    .min(1),
  secretEnv: variableName.optional(),
  defaultRole: z.enum(ROLES).nullable().default('viewer'),
});

const gitIdentity = name.regex(/^[^<>]+$/, 'must not hold < or >');

function timeLimit(kind: StepKind): z.ZodString {
  const hours = MAX_STEP_HOURS[kind];
  return duration.refine((text) => toMilliseconds(text) < hours * 3_600_000, `must be under ${hours} hours`);
}

const settingsSchema = z.strictObject({
  models: z.record(z.string(), modelProfileSchema).default({}),
  connections: z
    .array(connectionSchema)
    .refine(
      (all) => new Set(all.map((connection) => connection.name)).size === all.length,
      'two of one type each need a name of their own',
    )
    .default([]),
  mcpServers: mcpServersSchema.default({}),
  notifications: z
    .array(
      z.strictObject({
        urlEnv: variableName,
        format: z.enum(['full', 'text']).default('full'),
        on: z.array(z.enum(NOTICE_KINDS)).default(['review-requested', 'blocked', 'reminder']),
      }),
    )
    .default([]),
  publishing: z
    .strictObject({
      branch: template.default('hula/{key}-{slug}'),
      commit: template.default('{key}: {title}'),
      title: template.default('{key}: {title}'),
      draft: z.boolean().default(false),
      signOff: z.boolean().default(false),
      automaticRounds: z.int().min(0).max(20).default(3),
      signing: z.strictObject({ format: z.enum(['ssh', 'openpgp']), key: z.string().min(1) }).optional(),
    })
    .prefault({}),
  repositories: z
    .array(
      repoConfigSchema.extend({
        repo: repoAddress,
        sandbox: sandboxMode.optional(),
        ...taskDefaultsSchema.shape,
      }),
    )
    .default([]),
  sandbox: sandboxMode.default(process.platform === 'darwin' ? 'sandbox-runtime' : 'bubblewrap'),
  containers: z
    .strictObject({
      engine: z.enum(['podman', 'docker']).nullable().default(null),
      image: imageName.default('docker.io/library/buildpack-deps:bookworm'),
      allowedImages: z.array(z.string().trim().min(1)).nullable().default(null),
      cpus: z.number().positive().nullable().default(null),
    })
    .prefault({}),
  network: z
    .strictObject({
      allowedHosts: z.array(hostPattern).default([]),
      publicRegistries: z.boolean().default(true),
      registries: z.array(registrySchema).default([]),
    })
    .prefault({}),
  filesWithPlan: z.boolean().default(false),
  strategy: z.enum(STRATEGIES).default('agent'),
  strategies: z
    .strictObject({
      agent: loopSchema,
      'swe-agent': loopSchema,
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
      untestedLines: z
        .union([z.boolean(), duration], 'must be true, false or a time such as 2m')
        .default(true),
      overlays: z.boolean().default(true),
      readablePaths: z.array(z.string().regex(/^\/./, 'must be an absolute path below /')).default([]),
    })
    .prefault({}),
  modelReview: z
    .strictObject({ enabled: z.boolean().default(true), steps: z.int().min(1).max(1_000).default(30) })
    .prefault({}),
  lessons: z.strictObject({ propose: z.boolean().default(true) }).prefault({}),
  budget: budgetSchema.partial().default({}),
  timers: timersSchema.partial().default({}),
  tries: z.int().min(1).max(50).default(8),
  policy: z
    .strictObject({
      requiredGates: z.array(z.enum(GATES)).default([]),
      independentGates: z.array(z.enum(GATES)).default([]),
      repositories: z.array(z.string().trim().min(1)).nullable().default(null),
    })
    .prefault({}),
  signInProxy: signInProxySchema.optional(),
  limits: z
    .strictObject({
      readsPerMinute: z.int().min(1).default(1_200),
      writesPerMinute: z.int().min(1).default(120),
      tasksInProgress: z.int().min(1).max(100_000).nullable().default(null),
      modelCalls: z.int().min(1).max(1_000).nullable().default(null),
    })
    .prefault({}),
  timeLimits: z
    .strictObject({
      short: timeLimit('short').default('15m'),
      repository: timeLimit('repository').default('1h'),
      model: timeLimit('model').default('90m'),
      commands: timeLimit('commands').nullable().default(null),
    })
    .prefault({}),
  retention: z
    .strictObject({
      caches: duration
        .refine((text) => toMilliseconds(text) >= toMilliseconds('1d'), 'must be a day or more')
        .default('14d'),
      transcripts: duration.nullable().default('90d'),
    })
    .prefault({}),
  author: z
    .strictObject({ name: gitIdentity.default('HULA'), email: gitIdentity.default('hula@localhost') })
    .prefault({}),
});
export type Config = z.infer<typeof settingsSchema>;

export function requiredGates({ policy }: Config): Gate[] {
  return GATES.filter((gate) => [...policy.requiredGates, ...policy.independentGates].includes(gate));
}

export function isSetUp({ strategies: { external } }: Config, strategy: StrategyName): boolean {
  return strategy !== 'external' || !!(external.preset || external.run);
}

/** A default that no task could start with would otherwise show only when someone labels an issue. */
function checkDefaults(config: Config, context: z.RefinementCtx): void {
  function check({ review, strategy, reviewers = [] }: TaskDefaults, place: (string | number)[]): void {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [...place, key], message });
    const missing = requiredGates(config).filter((gate) => review && !review.includes(gate));
    if (missing.length > 0) refuse('review', `leaves out ${missing.join(', ')}, which policy requires`);
    if (strategy && !isSetUp(config, strategy))
      refuse('strategy', 'external needs strategies.external.preset or .run');
    const several = reviewers.find(isSeveralNames);
    if (several) refuse('reviewers', `"${several}" ${SEVERAL_NAMES}`);
  }

  for (const [index, entry] of config.repositories.entries()) check(entry, ['repositories', index]);
  for (const [number, { projects }] of config.connections.entries())
    for (const [index, entry] of projects.entries()) check(entry, ['connections', number, 'projects', index]);
}

/** The operator's `hula.yml`. */
export const configSchema = settingsSchema.superRefine(checkDefaults, {
  when: ({ issues }) => issues.length === 0,
});
