import { accessSync, constants, existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { count } from '../../contracts/wording.ts';
import { sandboxModeFor } from '../../lib/config/repositories.ts';
import { loadSettings, type Settings } from '../../lib/config/settings.ts';
import { findEngine } from '../../lib/environment/sandbox/engine.ts';
import { obtainImage } from '../../lib/environment/sandbox/image.ts';
import { findSandboxProblem } from '../../lib/environment/sandbox/probe.ts';
import { BROWSERS } from '../../lib/evidence/screenshots.ts';
import { gitText } from '../../lib/git/run.ts';
import { openStore } from '../../lib/store/store.ts';
import { messageOf } from '../../lib/system/errors.ts';
import { findOnPath, isExecutable } from '../../lib/system/programs.ts';
import { findTemporalCli } from '../../worker/temporal-cli.ts';
import { connect } from '../client.ts';
import { command, print, printJson } from '../terminal.ts';
import { checkExternalAgent } from './agent.ts';
import { checkConnections } from './connections.ts';
import { type Finding, renderFinding } from './finding.ts';
import { checkMcpServers } from './mcp.ts';
import { checkModels } from './model.ts';

const OLDEST_GIT = [2, 38] as const;

export async function doctor({ json = false, model }: { json?: boolean; model?: string }): Promise<void> {
  const findings: Finding[] = [];
  for await (const found of model ? checkOneModel(model) : checkAll()) {
    findings.push(...found);
    if (!json && found.length > 0) print(found.map(renderFinding).join('\n'));
  }
  if (json) printJson({ findings });
  process.exitCode = findings.some(({ level }) => level === 'error') ? 1 : 0;
}

async function* checkOneModel(name: string): AsyncGenerator<Finding[]> {
  const findings = await checkModels(loadSettings(), name);
  // A model that was asked for by name has to be there.
  yield findings.map((found) =>
    found.name === 'Model' && found.level !== 'ok' ? { ...found, level: 'error' } : found,
  );
}

/** Gives each result as it comes, since a model can take a while. */
async function* checkAll(): AsyncGenerator<Finding[]> {
  yield [await checkGit()];
  let settings: Settings;
  try {
    settings = loadSettings();
  } catch (error) {
    yield [{ name: 'Settings', level: 'error', detail: messageOf(error) }];
    return;
  }

  const detail = ['the environment', ...settings.sources].join(', ');
  yield [{ name: 'Settings', level: 'ok', detail }];
  const checks = {
    Data: checkData,
    Temporal: checkTemporal,
    Sandbox: checkSandboxAndImage,
    Screenshots: checkChromium,
    Model: () => checkModels(settings, null),
    'External agent': checkExternalAgent,
    'MCP servers': checkMcpServers,
    Service: checkService,
  };
  for (const [name, check] of Object.entries(checks)) {
    const failed = (error: unknown): Finding => ({ name, level: 'error', detail: messageOf(error) });
    yield [await check(settings).catch(failed)].flat();
  }
  yield await checkConnections(settings);
}

async function checkChromium({ inherited }: Settings): Promise<Finding> {
  const name = 'Screenshots';
  const found = BROWSERS.find((browser) => isExecutable(browser) || findOnPath(browser, inherited.PATH));
  if (found) return { name, level: 'ok', detail: found };
  return {
    name,
    level: 'warning',
    detail: 'Chromium is not installed, so changed web pages get none',
    fix: 'Install the package chromium.',
  };
}

async function checkGit(): Promise<Finding> {
  const version = await gitText(['--version'], { cwd: tmpdir() }).catch(() => '');
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  const isRecent = (major - OLDEST_GIT[0] || minor - OLDEST_GIT[1]) >= 0;
  if (isRecent) return { name: 'git', level: 'ok', detail: version };
  return {
    name: 'git',
    level: 'error',
    detail: version || 'not found',
    fix: `Install git ${OLDEST_GIT.join('.')} or later.`,
  };
}

async function checkData(settings: Settings): Promise<Finding> {
  const { home, env } = settings;
  const nearest = (path: string): string => (existsSync(path) ? path : nearest(dirname(path)));
  accessSync(nearest(home), constants.W_OK);
  await (await openStore(settings)).close();
  return {
    name: 'Data',
    level: 'ok',
    detail: `${home}, with ${env.HULA_DATABASE_URL ? 'PostgreSQL' : 'SQLite'}`,
  };
}

async function checkTemporal(settings: Settings): Promise<Finding> {
  const name = 'Temporal';
  const address = settings.env.TEMPORAL_ADDRESS;
  if (address) {
    const { Connection } = await import('@temporalio/client');
    const { temporalConnection } = await import('../../lib/config/temporal.ts');
    const connection = await Connection.connect({
      ...temporalConnection(settings),
      connectTimeout: 5_000,
    }).catch(() => undefined);
    await connection?.close();
    if (connection) return { name, level: 'ok', detail: `the server at ${address} answers` };
    return {
      name,
      level: 'error',
      detail: `nothing answers at ${address}`,
      fix: 'Check TEMPORAL_ADDRESS, or unset it to use the built-in server.',
    };
  }

  const cli = findTemporalCli(settings);
  if (cli) return { name, level: 'ok', detail: `built in, with ${cli}` };
  return {
    name,
    level: 'warning',
    detail: 'its CLI is not installed yet',
    fix: `\`${command('up')}\` installs it.`,
  };
}

export async function checkSandbox(settings: Settings): Promise<Finding> {
  const name = 'Sandbox';
  if (sandboxModeFor(settings) === 'none') {
    return {
      name,
      level: 'warning',
      detail: 'it is off, so repository code runs with all of your own access',
    };
  }
  const problem = await findSandboxProblem(settings, sandboxModeFor(settings));
  if (!problem) return { name, level: 'ok', detail: `${sandboxModeFor(settings)} works` };
  return {
    name,
    level: 'warning',
    detail: `${problem.reason}, so no repository's commands will run`,
    fix: problem.fix,
  };
}

/** It may have to pull the image, which start-up does not wait for. */
async function checkSandboxAndImage(settings: Settings): Promise<Finding> {
  const finding = await checkSandbox(settings);
  if (finding.level !== 'ok' || sandboxModeFor(settings) !== 'container') return finding;

  const { name } = finding;
  const { image } = settings.config.containers;
  const problem = await obtainImage(settings, image);
  if (!problem)
    return { name, level: 'ok', detail: `container works, with ${findEngine(settings)} and ${image}` };
  return {
    name,
    level: 'warning',
    detail: problem,
    fix: 'Set containers.image in hula.yml. Until then, only a repository that names its own image can run commands.',
  };
}

async function checkService(settings: Settings): Promise<Finding> {
  const name = 'Service';
  const api = connect(settings);
  try {
    const { workers } = await api.status();
    if (workers)
      return { name, level: 'ok', detail: `running at ${api.url}, with ${count(workers, 'worker')}` };
    if (workers === null)
      return { name, level: 'error', detail: `the API at ${api.url} cannot reach Temporal` };
    return {
      name,
      level: 'error',
      detail: 'the API runs, and no worker does',
      fix: `Run \`${command('worker')}\`.`,
    };
  } catch (error) {
    return { name, level: 'warning', detail: messageOf(error) };
  }
}
