import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { isLocalRepo } from '../../contracts/fields.ts';
import { repoConfigSchema } from '../../lib/config/repo-schema.ts';
import type { Command } from '../../lib/environment/detect/project.ts';
import { CONFIG_FILE, type Environment } from '../../lib/environment/environment.ts';
import type { Snapshot } from '../../lib/git/snapshot.ts';
import { readableText } from '../../lib/system/encoding.ts';
import { InputError } from '../../lib/system/errors.ts';
import { parseYaml } from '../../lib/system/yaml.ts';

const HEADER = '# Written by `hula doctor --write`. A key that you delete is detected again.\n';

const placeOf = (folder: string): string | undefined => (folder === '.' ? undefined : folder);
const entryOf = ({ run, folder }: Command): string | object => (placeOf(folder) ? { run, folder } : run);
const isEmpty = (value: unknown): boolean => Object.keys(value ?? {}).length === 0;

/** An environment as the text of a `.hula.yml` that gives the same environment. */
export function renderConfig(environment: Environment): string {
  const { runtimes, packages, services, image, env, setupInputs, coverage } = environment;
  const optional = Object.entries({ runtimes, packages, services, image, env, setupInputs, coverage });
  const config = {
    ...Object.fromEntries(optional.filter(([, value]) => !isEmpty(value))),
    setup: environment.setup.map(entryOf),
    fixers: environment.fixers.map(entryOf),
    checks: environment.checks.map(({ name, folder, before, run, env: own, timeout, isTest = false }) => ({
      ...{ name, folder: placeOf(folder), before, run, env: own, timeout },
      test: isTest,
    })),
  };
  const text = HEADER + stringify(config, { lineWidth: 0, aliasDuplicateObjects: false });
  // A file that is over a limit would block every task, so it is refused now.
  parseYaml(text, repoConfigSchema, `The detected ${CONFIG_FILE}`);
  return text;
}

/** A local repository's own folder. For a remote or bare one, the current folder. */
async function folderFor(repo: string): Promise<string> {
  if (!isLocalRepo(repo)) return process.cwd();
  const cwd = repo.startsWith('file:') ? fileURLToPath(repo) : repo;
  const { stdout, failed } = await execa('git', ['rev-parse', '--show-toplevel'], { cwd, reject: false });
  return failed ? process.cwd() : stdout;
}

/** Saves an environment as a new `.hula.yml`, and says what to do next. */
export async function writeConfig(repo: string, environment: Environment): Promise<string> {
  const file = join(await folderFor(repo), CONFIG_FILE);
  await writeFile(file, renderConfig(environment), { flag: 'wx' }).catch((error) => {
    throw error.code === 'EEXIST'
      ? new InputError(`${file} already exists, and was left as it is. Move it away to write a new one.`)
      : new InputError(`${file} cannot be written: ${error.message}`);
  });
  return `Wrote ${file}. It takes effect once it is committed to the base branch.`;
}

/** A warning if a local repository has a `.hula.yml` on disk that is not the base's. */
export async function findUncommittedConfig(repo: string, base: Snapshot): Promise<string | undefined> {
  const file = join(repo, CONFIG_FILE);
  const bytes = await readFile(file).catch(() => undefined);
  if (!bytes || readableText(bytes) === (await base.readText(CONFIG_FILE))) return undefined;
  return `${file} is not used, since tasks read that file from the base commit. Commit it, and run this again.`;
}
