import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { oneLine, shorten } from '../contracts/wording.ts';
import { proxyFor } from '../lib/config/network.ts';
import type { Settings } from '../lib/config/settings.ts';
import { InputError, rootMessageOf } from '../lib/system/errors.ts';
import { sha256 } from '../lib/system/hash.ts';
import { send } from '../lib/system/http.ts';
import { withLock } from '../lib/system/lock.ts';
import { findOnPath, isExecutable } from '../lib/system/programs.ts';

const CONDA_PROGRAMS = ['micromamba', 'mamba', 'conda'];
const INSTALL_TIMEOUT_MS = 10 * 60_000;

const VERSION = '1.7.0';
/** The SHA-256 of each archive. For a new version, take them from its release's checksums.txt. */
const CHECKSUMS: Record<string, string> = {
  darwin_amd64: 'a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c',
  darwin_arm64: '88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda',
  linux_amd64: '8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed',
  linux_arm64: 'f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3',
};
const PLATFORM = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;

interface Release {
  url: string;
  checksum: string | undefined;
}

const RELEASE: Release = {
  url: `https://github.com/temporalio/cli/releases/download/v${VERSION}/temporal_cli_${VERSION}_${PLATFORM}.tar.gz`,
  checksum: CHECKSUMS[PLATFORM],
};

type Report = (line: string) => void;

function installedCli({ home }: Settings): string {
  return join(home, 'tools', 'temporal');
}

/** The Temporal CLI from the setting, then PATH, then an earlier install. */
export function findTemporalCli(settings: Settings): string | undefined {
  const configured = settings.env.HULA_TEMPORAL_CLI;
  if (configured && !isExecutable(configured)) {
    throw new InputError(`HULA_TEMPORAL_CLI: ${configured} is not a program that can be run.`);
  }
  return (
    configured ??
    findOnPath('temporal', settings.inherited.PATH) ??
    [installedCli(settings)].find(isExecutable)
  );
}

/** Finds the Temporal CLI, or installs it from conda-forge or from its release on GitHub. */
export async function obtainTemporalCli(
  settings: Settings,
  report: Report,
  release = RELEASE,
): Promise<string> {
  const install = async (): Promise<string> => {
    const tried = [
      'HULA_TEMPORAL_CLI: not set',
      'PATH: no temporal',
      `an earlier install: none at ${installedCli(settings)}`,
    ];
    const sources: Record<string, (folder: string) => Promise<string>> = {
      'conda-forge': (folder) => installFromConda(settings, folder, report),
      [new URL(release.url).host]: (folder) => download(settings, release, folder, report),
    };

    await mkdir(join(settings.home, 'tools'), { recursive: true });
    for (const [source, fetchInto] of Object.entries(sources)) {
      const folder = await mkdtemp(join(settings.home, 'tools', 'partial-'));
      try {
        const program = await fetchInto(folder);
        await execa(program, ['--version']);
        // The CLI is one static file, so moving it makes the install whole in one step.
        await rename(program, installedCli(settings));
        return installedCli(settings);
      } catch (error) {
        tried.push(`${source}: ${shorten(oneLine(rootMessageOf(error)), 300)}`);
      } finally {
        await rm(folder, { recursive: true, force: true });
      }
    }
    const advice =
      'Install it (https://docs.temporal.io/cli), or set TEMPORAL_ADDRESS to a server that runs already.';
    throw new InputError(
      ['The Temporal CLI could not be obtained. Tried:', ...tried.map((line) => `  - ${line}`), advice].join(
        '\n',
      ),
    );
  };

  const lock = join(settings.home, 'locks', 'temporal-cli');
  return findTemporalCli(settings) ?? withLock(lock, async () => findTemporalCli(settings) ?? install());
}

async function installFromConda({ inherited }: Settings, folder: string, report: Report): Promise<string> {
  const conda = CONDA_PROGRAMS.map((name) => findOnPath(name, inherited.PATH)).find(Boolean);
  if (!conda) throw new Error(`none of ${CONDA_PROGRAMS.join(', ')} is on PATH`);

  report(`Installing the Temporal CLI from conda-forge with ${conda}…`);
  const started = Date.now();
  const ticker = setInterval(
    () => report(`  still installing, ${Math.round((Date.now() - started) / 1000)} s`),
    5_000,
  );
  const prefix = join(folder, 'env');
  const args = [
    'create',
    '--yes',
    '--prefix',
    prefix,
    '--override-channels',
    '--channel',
    'conda-forge',
    `temporalio-cli=${VERSION}`,
  ];
  const { failed, stderr, shortMessage } = await execa(conda, args, {
    timeout: INSTALL_TIMEOUT_MS,
    reject: false,
  });
  clearInterval(ticker);

  if (failed) throw new Error(stderr.trim().slice(-300) || shortMessage);
  return join(prefix, 'bin', 'temporal');
}

async function download(
  settings: Settings,
  { url, checksum }: Release,
  folder: string,
  report: Report,
): Promise<string> {
  if (!checksum) throw new Error(`there is no release for ${PLATFORM}`);
  report(`Downloading the Temporal CLI ${VERSION} from ${new URL(url).host}. This can take a few minutes…`);
  const response = await send(
    url,
    { signal: AbortSignal.timeout(INSTALL_TIMEOUT_MS) },
    { proxy: proxyFor(settings, new URL(url))?.href },
  );
  if (!response.ok) throw new Error(`it answered ${response.status}`);

  const archive = Buffer.from(await response.arrayBuffer());
  if (sha256(archive) !== checksum)
    throw new Error(`the archive does not have the expected SHA-256, ${checksum}`);
  await execa('tar', ['-xzf', '-', '-C', folder, 'temporal'], { input: archive });
  return join(folder, 'temporal');
}
