import { stringify } from 'yaml';
import { z } from 'zod';
import { toMilliseconds } from '../../contracts/fields.ts';
import { HIDDEN_CHARACTERS } from '../../contracts/wording.ts';
import { type RepoConfig, repoConfigSchema } from './repo-schema.ts';

/** A person has to read all of it. */
const LONGEST_RECIPE = 20_000;
/** A recipe's checks run before anyone has approved it. */
const LONGEST_TIMEOUT = '1h';

/** The gateway would refuse another host anyway, but a recipe must not even seem to choose one. */
const NETWORK_VARIABLE =
  /^(https?|all|no|ftp)_proxy$|^(npm_config|pnpm_config|yarn|bun_config|corepack|pip|pipenv|uv|poetry|cargo|rustup)_\w*(registr|index|proxy|mirror|find_links|repositor|server|cert|cafile|cainfo)|^go(proxy|sumdb|nosumdb|private|insecure)$|^(conda|mamba|ssl_cert_|git_ssl_)|_ca_(certs|bundle)$/i;

function variableProblem(name: string, value: string): string | undefined {
  if (NETWORK_VARIABLE.test(name))
    return "chooses a proxy, a registry or a certificate, which is the operator's to do in hula.yml";
  if (/^HULA_/i.test(name)) return "is one of HULA's own variables";
  if (/\$\{?[A-Za-z_]/.test(value))
    return 'names another variable, but a value is taken literally. Set it in the command instead';
  return undefined;
}

function hasHiddenCharacters(value: unknown): boolean {
  if (typeof value === 'string') return value.search(HIDDEN_CHARACTERS) >= 0;
  return typeof value === 'object' && value !== null && Object.values(value).some(hasHiddenCharacters);
}

const { runtimes, packages, services, env, setup, checks, extraChecks } = repoConfigSchema.shape;
const keys = z.strictObject({
  runtimes,
  packages,
  services,
  env: env.unwrap().optional(),
  setup,
  checks,
  extraChecks,
});

/** The keys of `.hula.yml` that a recipe may hold. */
export type RecipeKeys = z.infer<typeof keys>;

export const recipeKeysSchema = keys.superRefine((recipe, context) => {
  const refuse = (path: PropertyKey[], message: string | undefined): void => {
    if (message) context.addIssue({ code: 'custom', path, message });
  };
  const refuseVariables = (path: PropertyKey[], variables: Record<string, string> = {}): void => {
    for (const [name, value] of Object.entries(variables))
      refuse([...path, name], variableProblem(name, value));
  };

  refuseVariables(['env'], recipe.env);
  for (const key of ['checks', 'extraChecks'] as const) {
    for (const [index, check] of (recipe[key] ?? []).entries()) {
      refuseVariables([key, index, 'env'], check.env);
      if (check.timeout && toMilliseconds(check.timeout) > toMilliseconds(LONGEST_TIMEOUT))
        refuse([key, index, 'timeout'], `must be at most ${LONGEST_TIMEOUT}`);
    }
  }
  for (const [key, value] of Object.entries(recipe))
    if (hasHiddenCharacters(value)) refuse([key], 'holds a control character, or one that cannot be seen');
  if (JSON.stringify(recipe).length > LONGEST_RECIPE)
    refuse([], `is longer than the limit of ${LONGEST_RECIPE} characters`);
});

/** As the text of a `.hula.yml`. */
export function renderRecipe(recipe: RecipeKeys): string {
  return stringify(recipe, { lineWidth: 0, aliasDuplicateObjects: false });
}

/** A recipe fills in what the repository's own settings leave out. */
export function withRecipe(config: RepoConfig, recipe: RecipeKeys = {}): RepoConfig {
  return {
    ...config,
    runtimes: { ...recipe.runtimes, ...config.runtimes },
    packages: config.packages ?? recipe.packages,
    services: config.services ?? recipe.services,
    env: { ...recipe.env, ...config.env },
    setup: config.setup ?? recipe.setup,
    checks: config.checks ?? recipe.checks,
    extraChecks: config.extraChecks ?? (config.checks ? undefined : recipe.extraChecks),
  };
}

/** The keys that the repository's own settings decide, so that a recipe cannot. An extra check could replace one of theirs. */
export function reservedKeys(config: RepoConfig): string[] {
  return configuredKeys({ ...config, extraChecks: config.extraChecks ?? config.checks });
}

export function configuredKeys(config: RepoConfig | RecipeKeys): string[] {
  return [
    ...(['packages', 'services', 'setup', 'checks', 'extraChecks'] as const).filter((key) => config[key]),
    ...(['runtimes', 'env'] as const).flatMap((key) =>
      Object.keys(config[key] ?? {}).map((name) => `${key}.${name}`),
    ),
  ];
}
