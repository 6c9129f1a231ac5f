import { validRange } from 'semver';
import { z } from 'zod';
import { duration, filePath, name } from '../../contracts/fields.ts';

export const shellCommand = z.string().trim().min(1).max(10_000);

export const SYNTAX_CHECK = 'syntax';

export const plainVariables = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable'),
  z.union([z.string().regex(/^[^\0]*$/), z.number(), z.boolean()]).transform(String),
);

const folder = z.union([
  z.literal('.'),
  z
    .string()
    .overwrite((path) => path.replace(/\/+$/, ''))
    .pipe(filePath),
]);
const listOf = <T>(entry: z.ZodType<T>) =>
  z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(entry).max(200));

const commandList = listOf(z.union([shellCommand, z.strictObject({ run: shellCommand, folder })]));

const checkConfigSchema = z.strictObject({
  name,
  run: shellCommand,
  folder: folder.optional(),
  before: listOf(shellCommand).optional(),
  env: plainVariables.optional(),
  timeout: duration.optional(),
  paths: z.array(filePath).max(50).optional(),
  test: z.boolean().optional(),
});

const checkList = z
  .array(checkConfigSchema)
  .max(200)
  .refine(
    (checks) => new Set([SYNTAX_CHECK, ...checks.map((check) => check.name)]).size === checks.length + 1,
    `each check needs a name of its own, and "${SYNTAX_CHECK}" is taken`,
  );

export const RUNTIMES = ['node', 'bun', 'python', 'go', 'java', 'rust'] as const;
export type RuntimeName = (typeof RUNTIMES)[number];

export const SERVICES = ['postgres', 'mysql', 'redis', 'mongodb'] as const;
export type ServiceName = (typeof SERVICES)[number];

/** YAML reads 3.10 as the number 3.1, so only a whole number may go without quotes. */
const versionText = z.preprocess(
  (value) => (Number.isInteger(value) ? String(value) : value),
  z.string('must be a version in quotes, such as "3.13"').trim(),
);

const versionRange = versionText.refine(
  (text) => text.length <= 100 && validRange(text) !== null,
  'must be a version or a range, such as "22", "3.13" or ">=1.24"',
);

const packageSpec = z
  .string()
  .regex(
    /^[a-z0-9_][\w.-]{0,99}(=\d[\w.]{0,30})?$/,
    'must be a conda-forge package, such as cmake or cmake=3.30',
  );

const identifier = z.string().regex(/^\w[\w.-]{0,62}$/, 'must be a name of letters, digits, _, . and -');

export const serviceSchema = z.strictObject({
  version: versionText
    .pipe(z.string().regex(/^\d+(\.\d+){0,2}$/, 'must be a version, such as "16"'))
    .optional(),
  port: z.int().min(1_024).max(65_535).optional(),
  /** Names for loopback, beside `localhost`. */
  hosts: z.array(identifier).max(20).optional(),
  user: identifier.optional(),
  password: z.coerce
    .string()
    .regex(/^[ -~]{0,200}$/, 'must be one line of ASCII')
    .optional(),
  /** Of MySQL's `root`. */
  rootPassword: z.coerce
    .string()
    .regex(/^[ -~]{0,200}$/, 'must be one line of ASCII')
    .optional(),
  databases: z.array(identifier).max(20).optional(),
});
export type Service = z.infer<typeof serviceSchema>;
export type Services = Partial<Record<ServiceName, Service>>;

const services = z.preprocess(
  (value) => (Array.isArray(value) ? Object.fromEntries(value.map((service) => [service, {}])) : value),
  z
    .record(z.string(), z.unknown())
    .refine((all) => Object.keys(all).every((name) => SERVICES.some((known) => known === name)), {
      error: `takes only ${SERVICES.join(', ')}`,
    })
    .pipe(
      z.partialRecord(
        z.enum(SERVICES),
        z.preprocess((value) => value ?? {}, serviceSchema),
      ),
    ),
);

/** podman takes these prefixes for files on the worker. */
const IMAGE_TRANSPORT =
  /^(dir|oci|sif|tarball|ostree|containers-storage|(oci|docker)-(archive|daemon)):|^docker:\//i;

export const imageName = z
  .string()
  .regex(/^[a-z0-9][\w.:/@-]{0,254}$/i, 'must be the name of an image')
  .refine((image) => !IMAGE_TRANSPORT.test(image), 'must be the name of an image in a registry');

/** A repository's own `.hula.yml`. What it leaves out is detected. */
export const repoConfigSchema = z.strictObject({
  runtimes: z.partialRecord(z.enum(RUNTIMES), versionRange).optional(),
  packages: z.array(packageSpec).max(50).optional(),
  services: services.optional(),
  image: imageName.optional(),
  setup: commandList.optional(),
  setupInputs: z.array(filePath).max(50).default([]),
  fixers: commandList.optional(),
  checks: checkList.optional(),
  extraChecks: checkList.optional(),
  coverage: shellCommand.optional(),
  env: plainVariables.default({}),
});
export type RepoConfig = z.infer<typeof repoConfigSchema>;
