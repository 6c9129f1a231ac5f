import { createWriteStream } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { execa } from 'execa';
import { oneLine, shorten } from '../contracts/wording.ts';
import { proxyFor } from '../lib/config/network.ts';
import type { Settings } from '../lib/config/settings.ts';
import { InputError, rootMessageOf } from '../lib/system/errors.ts';
import { send } from '../lib/system/http.ts';
import { withLock } from '../lib/system/lock.ts';
import { findOnPath, isExecutable } from '../lib/system/programs.ts';

const CONDA_PROGRAMS = ['micromamba', 'mamba', 'conda'];
const INSTALL_TIMEOUT_MS = 10 * 60_000;
const DOWNLOAD_URL = 'https://temporal.download/cli/archive/latest';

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

/** Finds the Temporal CLI, or installs it from conda-forge or from Temporal's own download. */
export async function obtainTemporalCli(
  settings: Settings,
  report: Report,
  downloadUrl = DOWNLOAD_URL,
): Promise<string> {
  const install = async (): Promise<string> => {
    const tried = [
      'HULA_TEMPORAL_CLI: not set',
      'PATH: no temporal',
      `an earlier install: none at ${installedCli(settings)}`,
    ];
    const sources: Record<string, (folder: string) => Promise<string>> = {
      'conda-forge': (folder) => installFromConda(settings, folder, report),
      [new URL(downloadUrl).host]: (folder) => download(settings, downloadUrl, folder, report),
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
    'temporalio-cli',
  ];
  const { failed, stderr, shortMessage } = await execa(conda, args, {
    timeout: INSTALL_TIMEOUT_MS,
    reject: false,
  });
  clearInterval(ticker);

  if (failed) throw new Error(stderr.trim().slice(-300) || shortMessage);
  return join(prefix, 'bin', 'temporal');
}

async function download(settings: Settings, url: string, folder: string, report: Report): Promise<string> {
  report(`Downloading the Temporal CLI from ${new URL(url).host}…`);
  const query = new URLSearchParams({
    platform: process.platform,
    arch: process.arch === 'x64' ? 'amd64' : process.arch,
  });
  const response = await send(
    `${url}?${query}`,
    { signal: AbortSignal.timeout(INSTALL_TIMEOUT_MS) },
    { proxy: proxyFor(settings, new URL(url))?.href },
  );
  if (!response.ok || !response.body) throw new Error(`it answered ${response.status}`);

  const megabytes = (bytes: number): number => Math.floor(bytes / 1e6);
  const total = Number(response.headers.get('content-length'));
  async function* withProgress(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let received = 0;
    for await (const chunk of chunks) {
      const isMilestone = Math.floor(received / 5e6) < Math.floor((received + chunk.length) / 5e6);
      received += chunk.length;
      if (isMilestone) report(`  ${megabytes(received)}${total ? ` of ${megabytes(total)}` : ''} MB`);
      yield chunk;
    }
  }

  const archive = join(folder, 'temporal.tar.gz');
  await pipeline(withProgress(response.body), createWriteStream(archive));
  await execa('tar', ['-xzf', archive, '-C', folder, 'temporal']);
  return join(folder, 'temporal');
}
