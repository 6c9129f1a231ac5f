import { existsSync } from 'node:fs';
import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { oneLine } from '../../../contracts/wording.ts';
import { markUsed } from '../../system/files.ts';
import { sha256 } from '../../system/hash.ts';
import { findOnPath } from '../../system/programs.ts';
import { shellWord } from '../../system/shell.ts';
import { buildOnce } from '../build-once.ts';
import { sandboxIn, type WorkspaceContext } from '../context.ts';
import { Gateway, withEgress } from '../sandbox/network/gateway.ts';
import { gatewayVariables } from '../sandbox/network/tool-settings.ts';
import { withSession } from '../sandbox/run.ts';
import { type Mount, mountIn, type Sandbox } from '../sandbox/sandbox.ts';
import { removeFolder, withScratchFolder } from '../sandbox/scratch.ts';
import { explain } from '../setup/run.ts';

const CONDA_FORGE = 'https://conda.anaconda.org/conda-forge';
const NO_SUCH_VERSION = /could not solve|does not exist|nothing provides/i;

/** Every command of a task would otherwise wait for the same failure again. */
const recentFailures = new LRUCache<string, NotInstalled>({ max: 1_000, ttl: 5 * 60_000 });

export class NotInstalled extends Error {}

/** Installed packages, which every sandbox mounts read-only at the path that they were installed under. */
export interface Prefix {
  mount: Mount;
  /** Inside the sandbox. */
  path: string;
}

/**
 * Installs the first of several lists of packages that conda-forge can satisfy. The result depends on
 * those lists alone, and no repository's files or variables are present, so repositories may share it.
 */
export async function installFromConda(
  context: WorkspaceContext,
  title: string,
  choices: string[][],
  finish = 'true',
): Promise<Prefix> {
  const { settings } = context;
  const { network } = settings.config;
  const mirror = network.registries.find(({ replaces }) => replaces === 'conda');
  const channel = mirror?.url ?? CONDA_FORGE;
  const { mode, image, signal, isBackground } = sandboxIn(context, '');
  const key = sha256(JSON.stringify([choices, channel, mode, image])).slice(0, 16);
  await mkdir(join(settings.home, 'runtimes'), { recursive: true, mode: 0o700 });
  const entry = join(await realpath(join(settings.home, 'runtimes')), key);
  const mount = mountIn({ mode }, join(entry, 'files'), key);
  const prefix = { mount, path: join(mount.target, 'env') };
  const isBuilt = (): boolean =>
    existsSync(join(entry, 'complete')) && existsSync(join(mount.source, 'env/conda-meta'));

  await buildOnce(
    context,
    { lock: `runtime-${key}`, subject: `another task to install ${title}`, isBuilt },
    async () => {
      const micromamba = findOnPath('micromamba', settings.inherited.PATH);
      if (!micromamba)
        throw new NotInstalled(
          "Install it on the worker's PATH, or install micromamba there (https://mamba.readthedocs.io), with which HULA gets it from conda-forge",
        );
      const earlier = recentFailures.get(entry);
      if (earlier) throw earlier;

      await context.onProgress?.(`Installing ${title}`);
      await removeFolder(entry);
      await mkdir(mount.source, { recursive: true });
      const program = mountIn({ mode }, await realpath(micromamba), 'micromamba');
      const mounts = [{ ...mount, isWritable: true }, program];
      const create = [program.target, 'create', '--yes', '--no-rc', '--always-copy', '--prefix', prefix.path];
      const commands = choices.map(
        (specs) =>
          `${[...create, '--override-channels', '--channel', channel, ...specs].map(shellWord).join(' ')} --ssl-verify "$SSL_CERT_FILE" && cd ${shellWord(prefix.path)} && ${finish}`,
      );
      const access = {
        hosts: network.publicRegistries ? [new URL(CONDA_FORGE).host] : [],
        registries: mirror ? [mirror] : [],
      };
      const failure = await withScratchFolder(settings.home, (folder) => {
        const sandbox = { settings, mode, image, signal, isBackground, folder, mounts };
        return install(
          sandbox,
          new Gateway(sandbox, { ...access, hosts: [...access.hosts, ...network.allowedHosts] }),
          commands,
        );
      });
      if (failure) {
        await removeFolder(entry);
        recentFailures.set(entry, failure);
        throw failure;
      }
      await writeFile(join(entry, 'complete'), '');
    },
  );
  await markUsed(entry);
  return prefix;
}

function install(sandbox: Sandbox, gateway: Gateway, commands: string[]): Promise<NotInstalled | undefined> {
  return withEgress(sandbox, gateway, async (egress) => {
    const env = await gatewayVariables(sandbox, egress, gateway.certificates);
    const options = { env, timeout: sandbox.settings.config.checks.setupTimeout };
    return withSession(sandbox, egress, async (session) => {
      for (const command of commands) {
        const { exitCode, ending, output } = await session.run(command, options);
        if (exitCode === 0) return undefined;
        if (gateway.failures.size > 0 || !NO_SUCH_VERSION.test(output)) {
          const words = `${explain(gateway.failures)} ${oneLine(output).slice(-300)}`;
          return new NotInstalled(`micromamba ${ending}.${words}`.replace(/\.$/, ''));
        }
      }
      return new NotInstalled('conda-forge has no such package or version for this machine');
    });
  });
}
