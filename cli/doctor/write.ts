import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { isLocalRepo } from '../../contracts/fields.ts';
import { repoConfigSchema } from '../../lib/config/repo-schema.ts';
import { CONFIG_FILE, type Environment } from '../../lib/environment/environment.ts';
import { renderAsConfig } from '../../lib/environment/render.ts';
import type { Snapshot } from '../../lib/git/snapshot.ts';
import { readableText } from '../../lib/system/encoding.ts';
import { InputError } from '../../lib/system/errors.ts';
import { parseYaml } from '../../lib/system/yaml.ts';

const HEADER = '# Written by `hula doctor --write`. A key that you delete is detected again.\n';

function renderConfig(environment: Environment): string {
  const text = HEADER + renderAsConfig(environment);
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
