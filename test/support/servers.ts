import { join } from 'node:path';
import { execa } from 'execa';
import { expect, vi } from 'vitest';
import { ROOT } from '../../lib/system/installation.ts';
import { freePort } from '../../lib/system/ports.ts';
import { findOnPath, killProcess } from '../../lib/system/programs.ts';
import { scratchFolder, writeFiles } from './files.ts';
import { sparePort } from './ports.ts';
import { descendantsOf } from './processes.ts';

const UNTIL_READY = { timeout: 90_000, interval: 100 };

/** The machine's own programs, and then those that were installed for the tests. */
export const toolsPath = `${process.env.PATH}:${join(ROOT, '.tools/bin')}`;

export function requireTool(name) {
  const path = findOnPath(name, toolsPath);
  if (!path) throw new Error(`${name} is missing. \`npm run test:integration\` installs it.`);
  return path;
}

/** Gitea and PostgreSQL refuse root. As nobody in a user namespace, they can still read root's clone. */
const NOT_AS_ROOT = process.getuid() === 0 ? ['unshare', '--map-user=65534', '--map-group=65534'] : [];

function serverHome() {
  const folder = scratchFolder();
  const env = { PATH: process.env.PATH, HOME: folder };
  function run(tool, args, options) {
    const [program, ...rest] = [...NOT_AS_ROOT, requireTool(tool), ...args];
    return execa(program, rest, { env, extendEnv: false, cwd: folder, ...options });
  }
  return { folder, run };
}

function stopper(server) {
  return () => {
    server.kill('SIGINT');
    return server;
  };
}

let lastPort = 20_000 + (Number(process.env.VITEST_POOL_ID) || 0) * 1_000;

/** Below the range that the system hands out, so that nothing takes it while its server is down. */
export function lastingPort() {
  lastPort += 10;
  return freePort(lastPort);
}

export async function startPostgres() {
  const { folder, run } = serverHome();
  const data = join(folder, 'data');
  const port = String(await lastingPort());
  await run('initdb', ['--pgdata', data, '--username', 'hula', '--encoding', 'UTF8', '--no-sync']);

  const address = ['--host', '127.0.0.1', '--port', port, '--username', 'hula'];
  let server;
  // After a kill, it refuses to start until the last of its old processes has gone.
  const start = () =>
    vi.waitFor(async () => {
      if (!server || server.exitCode !== null || server.signalCode !== null)
        server = run('postgres', ['-D', data, '-p', port, '-h', '127.0.0.1', '-k', ''], { reject: false });
      await run('pg_isready', address);
    }, UNTIL_READY);
  await start();
  return {
    start,
    stop: () => stopper(server)(),
    async crash() {
      for (const { pid } of [server, ...(await descendantsOf(server.pid))]) killProcess(pid);
      await server;
      await start();
    },
    sql: (text) => run('psql', [...address, '--dbname', 'postgres', '--command', text]),
    urlOf: (database) => `postgres://hula@127.0.0.1:${port}/${database}`,
  };
}

export async function startGitea() {
  const { folder, run } = serverHome();
  const port = await sparePort();
  const url = `http://127.0.0.1:${port}`;
  const config = `
    [server]
    HTTP_ADDR = 127.0.0.1
    HTTP_PORT = ${port}
    ROOT_URL = ${url}/
    DISABLE_SSH = true
    OFFLINE_MODE = true
    [database]
    DB_TYPE = sqlite3
    [security]
    INSTALL_LOCK = true
    [webhook]
    ALLOWED_HOST_LIST = loopback
    [cron.update_checker]
    ENABLED = false
  `;
  const gitea = (args, options) =>
    run('gitea', ['--work-path', folder, '--config', join(folder, 'app.ini'), ...args], options);
  writeFiles(folder, { 'app.ini': config.replace(/^ +/gm, '') });

  await gitea(['migrate']);
  const tokens = {};
  for (const name of ['team', 'hula', 'stranger']) {
    const user = ['--username', name];
    await gitea([
      'admin',
      'user',
      'create',
      ...user,
      '--email',
      `${name}@example.com`,
      '--random-password',
      '--must-change-password=false',
      '--admin=false',
    ]);
    const { stdout } = await gitea([
      'admin',
      'user',
      'generate-access-token',
      ...user,
      '--scopes=all',
      '--raw',
    ]);
    tokens[name] = stdout.trim().split('\n').at(-1);
  }

  async function request(method, path, body, user = 'team') {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers: { authorization: `token ${tokens[user]}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, body: text && JSON.parse(text) };
  }

  /** The API of one of the team's repositories, where a refusal fails the test. */
  const apiOf = (name) => async (method, path, body, user) => {
    const answer = await request(method, `/repos/team/${name}${path}`, body, user);
    expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300);
    return answer.body;
  };

  /** A repository of the team's, of which `hula` is an admin. */
  async function createRepo(name, fields = {}) {
    await request('POST', '/user/repos', { name, default_branch: 'main', ...fields });
    await apiOf(name)('PUT', '/collaborators/hula', { permission: 'admin' });
  }

  /** Gives the address that it pushed to. */
  function push(local, name, branch = 'main') {
    const address = `${url}/team/${name}.git`;
    local.git('-c', `http.extraHeader=Authorization: token ${tokens.team}`, 'push', address, branch);
    return address;
  }

  const server = gitea(['web'], { reject: false, stdout: 'ignore' });
  await vi.waitFor(() => request('GET', '/version'), UNTIL_READY);
  return { url, tokens, request, apiOf, createRepo, push, stop: stopper(server) };
}
