import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { execa } from 'execa';
import { type Child, startChild } from '../lib/system/children.ts';
import { InputError, messageOf } from '../lib/system/errors.ts';
import { builtFile } from '../lib/system/installation.ts';
import { killProcess } from '../lib/system/programs.ts';

const START_TIMEOUT_MS = 90_000;
const RETENTION = '365 days';

const TUNING = [
  ['--sqlite-pragma', 'journal_mode=WAL'],
  ['--dynamic-config-value', 'frontend.enableServerVersionCheck=false'],
  // The default of 20 makes every step wait on the server's own polling.
  ['--dynamic-config-value', 'history.transferProcessorMaxPollRPS=1000'],
].flat();

export interface ServerOptions {
  cli: string;
  home: string;
  namespace: string;
  port: number;
  /** With none, the UI is not served. */
  uiPort?: number;
}

/** Starts Temporal's development server on a file, on loopback, and waits until it answers. */
export async function startTemporalServer({
  cli,
  home,
  namespace,
  port,
  uiPort,
}: ServerOptions): Promise<Child> {
  await killOrphanedServer(home);
  const args = [
    ['server', 'start-dev', '--ip', '127.0.0.1', '--port', String(port), '--namespace', namespace],
    ['--db-filename', databaseIn(home), '--log-level', 'error', ...TUNING],
    uiPort ? ['--ui-port', String(uiPort)] : ['--headless'],
  ].flat();
  const env = { PATH: process.env.PATH, HOME: home };
  const server = startChild(
    [builtFile('worker/watchdog.js'), pidFileIn(home), cli, ...args],
    env,
    join(home, 'logs/temporal.log'),
  );

  try {
    await keepClosedWorkflows(`127.0.0.1:${port}`, namespace, server);
    return server;
  } catch (error) {
    await server.stop();
    throw new InputError(`Temporal did not start: ${server.logTail() || messageOf(error)}`);
  }
}

/** The default retention is one day. This is also the test of whether the server is ready. */
async function keepClosedWorkflows(address: string, namespace: string, server: Child): Promise<void> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  for (;;) {
    // A new connection each time, since gRPC waits ever longer before it tries a refused one again.
    const connection = Connection.lazy({ address, interceptors: [] });
    try {
      const config = { workflowExecutionRetentionTtl: msToTs(RETENTION) };
      await connection.withDeadline(Date.now() + 5_000, () =>
        connection.workflowService.updateNamespace({ namespace, config }),
      );
      return;
    } catch (error) {
      const hasExited = server.process.exitCode !== null || server.process.signalCode !== null;
      if (hasExited || Date.now() > deadline) throw error;
      await sleep(100);
    } finally {
      await connection.close();
    }
  }
}

/** A server whose watchdog was killed too lives on, and a second one would open the same file in silence. */
export async function killOrphanedServer(home: string): Promise<void> {
  const pid = Number(await readFile(pidFileIn(home), 'utf8').catch(() => ''));
  while (pid > 0 && (await commandLineOf(pid)).includes(databaseIn(home))) {
    killProcess(pid);
    await sleep(100);
  }
}

async function commandLineOf(pid: number): Promise<string> {
  if (process.platform === 'linux') return readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
  return (await execa('ps', ['-ww', '-p', String(pid), '-o', 'args='], { reject: false })).stdout;
}

function databaseIn(home: string): string {
  return join(home, 'temporal.db');
}

function pidFileIn(home: string): string {
  return join(home, 'temporal.pid');
}
