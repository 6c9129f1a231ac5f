import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { ROOT } from '../../lib/system/installation.ts';
import { scratchFolder } from './files.ts';

const HULA = join(ROOT, 'bin/hula.js');

export function hula(args, env, options = {}) {
  return execa(process.execPath, [HULA, ...args], {
    env,
    extendEnv: false,
    cwd: env.HOME,
    reject: false,
    all: true,
    ...options,
  });
}

/** Starts `hula up`, and waits until it says that it runs. */
export async function up(env, args = []) {
  const child = hula(['up', ...args], env);
  const service = { child, output: '' };
  child.all.on('data', (chunk) => {
    service.output += chunk;
  });
  await expect
    .poll(() => (child.exitCode === null ? service.output : `${service.output} Ctrl-C`))
    .toContain('Ctrl-C');
  expect(child.exitCode, service.output).toBeNull();

  const home = env.HULA_HOME ?? join(env.HOME, '.hula');
  const file = [home, join(home, 'demo')].map((folder) => join(folder, 'running.json')).find(existsSync);
  return Object.assign(service, JSON.parse(readFileSync(file, 'utf8')), {
    stop() {
      child.kill('SIGINT');
      return child;
    },
  });
}

export async function listProcesses() {
  const { stdout } = await execa('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args=']);
  return stdout
    .split('\n')
    .map((line) => /^\s*(\d+)\s+(\d+)\s+(\S+)\s+(.*)$/.exec(line))
    .filter((match) => match && !match[3].startsWith('Z'))
    .map(([, pid, parent, , command]) => ({ pid: Number(pid), parent: Number(parent), command }));
}

export async function descendantsOf(pid) {
  const all = await listProcesses();
  const below = (parent) =>
    all.filter((child) => child.parent === parent).flatMap((child) => [child, ...below(child.pid)]);
  return below(pid);
}

export async function stillRunning(pids) {
  return (await listProcesses()).filter(({ pid }) => pids.includes(pid));
}

/** A worker in a process of its own, with nothing on its disk but the settings. It ends with the test. */
export function startWorkerOnEmptyDisk({ env, home: shared }) {
  const home = scratchFolder();
  const worker = hula(['worker'], {
    ...env,
    HOME: home,
    HULA_HOME: home,
    HULA_CONFIG: join(shared, 'hula.yml'),
  });
  onTestFinished(async () => {
    worker.kill('SIGKILL');
    await worker;
  });
  return worker;
}
