import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { runCommandChecks } from '../../lib/checks/commands.ts';
import { withWorkspace } from '../../lib/environment/workspace.ts';
import { listen } from '../../lib/system/ports.ts';
import { findOnPath } from '../../lib/system/programs.ts';
import { openContext, treeWith } from '../support/checks.ts';
import { programFolder, testSettings, writeFiles } from '../support/files.ts';
import { Repo } from '../support/repo.ts';

const SECRET = 'sk-made-up-for-this-test';
const INSTALLS = { timeout: 600_000 };
const server = createServer((_request, response) => response.end('reached'));
let port;
/** One home, so that each runtime is installed once. */
let settings;

beforeAll(async () => {
  port = await listen(server, 0, '127.0.0.1');
  settings = testSettings({ HULA_SANDBOX: 'bubblewrap', OPENAI_API_KEY: SECRET });
  writeFiles(settings.home, { token: SECRET });
});
afterAll(() => server.close());

const contextWith = (config, own = settings) =>
  openContext(own, Repo.create({ '.hula.yml': JSON.stringify(config) }));

async function outputsOf(config, commands) {
  const checks = Object.entries(commands).map(([name, run]) => ({ name, run }));
  const context = await contextWith({ ...config, checks });
  const { runs } = await runCommandChecks(context, await treeWith(context, {}), context.environment.checks);
  return {
    context,
    ...Object.fromEntries(runs.map(({ name, output, summary }) => [name, output.trim() || summary])),
  };
}

describe('runtimes', () => {
  test(
    'a second Node and Python are installed once, used at set-up and in checks, and read-only',
    INSTALLS,
    async () => {
      const major = process.versions.node.startsWith('22.') ? '24' : '22';
      const config = {
        runtimes: { node: major, python: '3.13' },
        setup: 'node --version > seen && python3 -m venv .venv',
      };
      const commands = {
        node: 'cat seen; node --version',
        python: 'python --version; command -v pip',
        spoil: 'touch "$(command -v node)"',
      };
      const first = await outputsOf(config, commands);
      expect(first.node).toMatch(new RegExp(`^(v${major}\\.\\S+)\n\\1$`));
      expect(first.python).toMatch(/^Python 3\.13\.\d+\n\.venv\/bin\/pip$/);
      expect(first.spoil).toContain('Read-only file system');
      expect(first.context.progress).toContain(`Installing Node ${major}`);

      const other = await outputsOf(config, commands);
      expect([other.node, other.context.progress]).toEqual([first.node, ['Setting the repository up']]);
    },
  );

  test("the worker's is used where it fits", async () => {
    const { node, context } = await outputsOf({ runtimes: { node: '>=20' } }, { node: 'node --version' });
    expect([node, context.progress]).toEqual([process.version, []]);
  });

  test('one that cannot be installed is named, with the remedy', INSTALLS, async () => {
    const problemsOf = async (own) => {
      const context = await contextWith({ runtimes: { node: '999' }, checks: [] }, own);
      return withWorkspace(context, context.base.treeish, async ({ problems }) => problems.join());
    };
    expect(await problemsOf(settings)).toMatch(
      /^Node 999 is needed, and this worker has .*conda-forge has no such/,
    );

    const forwarded = Object.fromEntries(
      ['git', 'bwrap'].map((name) => [name, `exec ${findOnPath(name, process.env.PATH)} "$@"`]),
    );
    const bare = testSettings({ HULA_SANDBOX: 'bubblewrap', PATH: `${programFolder(forwarded)}:/bin` });
    expect(await problemsOf(bare)).toMatch(/^Node 999 is needed.*install micromamba/);
  });

  test("an install sees no secret, no repository's variable and no other host", async () => {
    const micromamba = `{ env | grep -c -e made-up -e OF_REPO; cat ${settings.home}/token; ls /workspace/repo
      for flags in '' '--noproxy *'; do (set -f; curl -fsS $flags http://127.0.0.1:${port}); done; } 2>&1 | cut -c1-50; exit 1`;
    const PATH = `${programFolder({ micromamba })}:${process.env.PATH}`;
    const own = { ...settings, inherited: { ...settings.inherited, PATH } };
    const context = await contextWith({ packages: ['anything'], env: { OF_REPO: '1' }, checks: [] }, own);
    const problem = await withWorkspace(context, context.base.treeish, async ({ problems }) =>
      problems.join(),
    );
    expect(problem).toContain(`It did not reach 127.0.0.1:${port} (not an allowed host)`);
    expect(problem).toMatch(/ 0 cat: .* curl: \(22\).* curl: \(7\)/);
  });
});

describe('services', () => {
  const services = {
    postgres: { user: 'shop', password: "it's a $secret", databases: ['shop-test', 'other'], hosts: ['db'] },
    redis: { port: 6380, password: 'a b' },
  };

  test(
    'PostgreSQL and Redis have the given users and names, and are empty for each check',
    INSTALLS,
    async () => {
      const fill = `psql -Atq "$DATABASE_URL" -c 'create table t (n int)' -c 'select current_user, current_database()'
      redis-cli --no-auth-warning -h redis -p 6380 -a 'a b' incr n`;
      const outputs = await outputsOf(
        { services },
        { first: fill, second: fill, names: `psql -At -h db other -c 'select 1'; echo $REDIS_URL` },
      );
      expect(outputs).toMatchObject({
        first: 'shop|shop-test\n1',
        second: 'shop|shop-test\n1',
        names: '1\nredis://:a%20b@127.0.0.1:6380/0',
      });
    },
  );

  test('MySQL takes each given password from a client that has no TLS', INSTALLS, async () => {
    const mysql = {
      version: '8',
      user: 'shop',
      password: "it's $a",
      rootPassword: 'a b',
      databases: ['shop'],
    };
    const login = (flags) =>
      `mysql --no-defaults -h 127.0.0.1 --ssl-mode=DISABLED ${flags} -Ne 'select current_user()' shop 2>&1 | tail -n 1`;
    const outputs = await outputsOf(
      { services: { mysql } },
      { logins: [login(`-u shop -p"it's \\$a"`), login("-u root -p'a b'")].join('\n') },
    );
    expect(outputs.logins).toBe('shop@%\nroot@localhost');
  });

  test("`env` wins over HULA's variables, and does not mislead the server", INSTALLS, async () => {
    const env = { DATABASE_URL: 'mine', PGHOST: 'db', PGDATA: '/nowhere' };
    const { url } = await outputsOf({ services, env }, { url: "echo $DATABASE_URL; psql -Atc 'select 2'" });
    expect(url).toBe('mine\n2');
  });

  test('a program that the database server runs is inside the sandbox too', INSTALLS, async () => {
    const probe = `env | grep -c made-up; cat ${settings.home}/token; curl -sS http://127.0.0.1:${port}; true`;
    const run = `psql -Atq -c 'create table t (line text)' -c "copy t from program '(${probe}) 2>&1'" -c 'table t'`;
    const { seen } = await outputsOf({ services }, { seen: run });
    expect(seen).toMatch(/^0\n.*No such file.*\n.*Failed to connect/);
  });

  test('tests that keep trying to reach one that does not run are stopped, with its name', async () => {
    const context = await contextWith({ checks: [] });
    const result = await withWorkspace(context, context.base.treeish, (workspace) =>
      workspace.run('while :; do curl -s 127.0.0.1:6379; printf E; sleep 0.2; done', {
        stopsOnMissingService: true,
      }),
    );
    expect(result).toMatchObject({
      exitCode: null,
      missingServices: ['redis'],
      ending: expect.stringContaining('Redis'),
    });
  });
});

test.each([true, false])(
  'with overlays %s, a set-up is whole for each use, whatever the last one did to it',
  async (overlays) => {
    const own = testSettings({ HULA_SANDBOX: 'bubblewrap' }, { checks: { overlays } });
    const setup = 'mkdir -p node_modules/a dist && echo clean | tee node_modules/a/f dist/f > ~/f';
    const context = await contextWith({ setup, checks: [] }, own);
    const use = () =>
      withWorkspace(context, context.base.treeish, async (workspace) => {
        const before = await workspace.run(
          'cat node_modules/a/f dist/f ~/f; echo spoilt | tee node_modules/a/f > ~/f; rm -r dist',
        );
        const after = await workspace.run('cat node_modules/a/f ~/f');
        const isCopied = readdirSync(join(workspace.sandbox.folder, 'repo/node_modules')).length > 0;
        return [before.output, before.exitCode, after.output, isCopied];
      });
    const expected = ['clean\nclean\nclean\n', 0, 'spoilt\nspoilt\n', !overlays];
    expect([await use(), await use()]).toEqual([expected, expected]);
    expect(context.progress).toHaveLength(1);
  },
);

describe('pip, on a commit of June 2023', () => {
  // six 1.17.0 came out in December 2024.
  test.each([
    ['takes the releases of that time', 'six', '1.16.0'],
    ['still installs a later one that is asked for', 'six==1.17.0', '1.17.0'],
  ])('%s', INSTALLS, async (_, requirement, version) => {
    const checks = [{ name: 'version', run: 'python -c "import six; print(six.__version__)"' }];
    const repo = Repo.create({
      'app.py': '',
      'requirements.txt': requirement,
      '.hula.yml': JSON.stringify({ runtimes: { python: '3.11' }, checks }),
    });
    repo.backdate('2023-06-15T12:00:00Z');
    const context = await openContext(settings, repo);
    const { runs } = await runCommandChecks(context, context.base.treeish, context.environment.checks);
    expect(runs[0].output.trim()).toBe(version);
  });
});
