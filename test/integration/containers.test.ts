import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { withWorkspace } from '../../lib/environment/workspace.ts';
import { listen } from '../../lib/system/ports.ts';
import { calling, greet, resultsIn, shell, submit } from '../support/agent.ts';
import { openContext } from '../support/checks.ts';
import { privatePodman, smallSystem } from '../support/containers.ts';
import { cleanEnv, scratchFolder, testSettings, writeFiles } from '../support/files.ts';
import { GREETER } from '../support/greeter.ts';
import { hula } from '../support/processes.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const SECRET = 'sk-made-up-for-this-test';
const [IMAGE, OTHER, EMPTY] = ['usual', 'team/other', 'empty'].map((name) => `localhost/${name}:1`);
const { env: engine, podman, importImage } = privatePodman();
const ENV = { ...engine, HULA_SANDBOX: 'container', OPENAI_API_KEY: SECRET };

const requests = [];
const server = createServer((request, response) => {
  requests.push(request.url);
  response.writeHead(request.url.startsWith('/v2') ? 404 : 200).end('reached');
});
let host;

beforeAll(async () => {
  host = `127.0.0.1:${await listen(server, 0, '127.0.0.1')}`;
  const root = smallSystem();
  await importImage(IMAGE, root);
  await importImage(OTHER, root, ['ENV OF_IMAGE=other', 'ENV GOPATH=/go', 'USER 123', 'ENTRYPOINT /missing']);
  await importImage(EMPTY, scratchFolder({ 'a.txt': '' }));
});
afterAll(() => server.close());

const listContainers = async () =>
  (await podman('ps', '--all', '--external', '--quiet')).split('\n').filter(Boolean);
const repoWith = (config) => Repo.create({ ...GREETER, '.hula.yml': JSON.stringify(config) });

function settingsWith({ containers, ...config } = {}, env = {}) {
  const settings = testSettings(
    { ...ENV, ...env },
    { ...config, containers: { image: IMAGE, ...containers } },
  );
  writeFiles(settings.home, { token: SECRET });
  return settings;
}

/** Runs a command after the set-up, or gives the set-up's failure. */
async function run(settings, config, command, { signal, ...options } = {}) {
  const context = await openContext(settings, repoWith({ checks: [], ...config }), { signal });
  return withWorkspace(context, context.base.treeish, async (workspace, failure) =>
    failure
      ? { failure: failure.message }
      : { ...(await workspace.run(command, options)), problems: workspace.problems },
  );
}

test('set-up reaches an allowed host through the gateway, and nothing else reaches anything', async () => {
  const download = `curl -fsS http://${host}`;
  const allowing = settingsWith({ network: { allowedHosts: [host] } });
  const setup = `${download} > got; ${download} --noproxy '*' 2>> got || true`;
  expect((await run(allowing, { setup }, `cat got; ${download}`)).output).toMatch(
    /^reached(curl: \(7\).*\n){2}$/,
  );
  expect((await run(settingsWith(), { setup: download }, 'true')).failure).toContain(
    `It did not reach ${host} (not an allowed host).`,
  );
});

test.each([
  ['memory', `bash -c 'x=x; while :; do x=$x$x; done'`, 'using more than 100 MiB of memory'],
  ['processes', 'for i in $(seq 60); do sleep 100 & done', 'running more than 40 processes and threads'],
])('the kernel holds a command to the limit on %s', async (_limit, greedy, words) => {
  const settings = settingsWith({ checks: { memoryMb: 100, processes: 40 } });
  expect(await run(settings, {}, greedy)).toMatchObject({
    exitCode: null,
    ending: `was stopped for ${words}`,
  });
});

describe('images', () => {
  const allowing = (...allowedImages) => settingsWith({ containers: { allowedImages } });

  test("a repository's own is used with its variables, whatever its user and entry point", async () => {
    const settings = settingsWith({ containers: { image: EMPTY, allowedImages: ['localhost/team/*'] } });
    const result = await run(settings, { image: OTHER }, 'touch new; echo $OF_IMAGE "[$GOPATH]"; exit 3');
    expect(result).toMatchObject({ exitCode: 3, output: 'other []\n' });
  });

  test('one that is not allowed is neither run nor pulled, under any name', async () => {
    requests.length = 0;
    for (const image of [OTHER, 'other:1', `${host}/app`]) {
      expect((await run(allowing('docker.io/library/*'), { image }, 'true')).failure).toBe(
        `The image ${image} is not among the operator's containers.allowedImages.`,
      );
    }
    expect(requests).toEqual([]);
  });

  test('one that cannot be pulled, or has no shell, fails the set-up with the cause', async () => {
    const failureOf = async (image) => (await run(settingsWith(), { image }, 'true')).failure;
    expect(await failureOf(`${host}/app`)).toContain(`The image ${host}/app could not be pulled: `);
    expect(await failureOf(EMPTY)).toMatch(/cannot run commands: .*\/bin\/sh/);
  });
});

test('a runtime and PostgreSQL come from conda-forge, and the server is in the sandbox too', {
  timeout: 600_000,
}, async () => {
  const settings = settingsWith();
  const probe = `env | grep -c made-up; cat ${settings.home}/token; curl -sS http://${host}; true`;
  const { output, problems } = await run(
    settings,
    { runtimes: { node: '22' }, services: { postgres: { hosts: ['db'] } } },
    `node --version; touch "$(command -v node)"
    psql -Atq -h db -c 'create table t (line text)' -c "copy t from program '(${probe}) 2>&1'" -c 'table t'`,
    { withServices: true },
  );
  expect(problems).toEqual([]);
  expect(output).toMatch(/^v22\..*\n.*Read-only file system\n0\ncat: .*No such file.*\ncurl: \(7\).*\n$/);
});

describe('no container is left', () => {
  /** It also stops the process that would end the container from inside. */
  const STUBBORN =
    'for p in /proc/[0-9]*; do grep -qx cat $p/comm && kill -STOP $(grep -o "^[0-9]*" $p/stat); done; touch started; sleep 600';
  const hasStarted = (home) =>
    existsSync(join(home, 'checkouts')) &&
    readdirSync(join(home, 'checkouts')).some((name) =>
      existsSync(join(home, 'checkouts', name, 'repo/started')),
    );

  test('after a time-out or a cancel', async () => {
    const settings = settingsWith();
    expect(await run(settings, {}, 'sleep 600', { timeout: '1s' })).toMatchObject({
      ending: 'was stopped after 1s',
      output: '',
    });
    expect(await listContainers()).toEqual([]);

    const cancel = new AbortController();
    const running = run(settings, {}, 'touch started; sleep 600', cancel);
    await expect.poll(() => hasStarted(settings.home)).toBe(true);
    expect(await listContainers()).toHaveLength(1);
    cancel.abort();
    await expect(running).rejects.toThrow('aborted');
    expect(await listContainers()).toEqual([]);
  });

  test('after its process is killed', async () => {
    const { home } = settingsWith();
    const repo = repoWith({ checks: [{ name: 'hang', run: STUBBORN }] });
    const doctor = hula(['doctor', '--repo', repo.path], cleanEnv(home, ENV));
    await expect.poll(() => hasStarted(home)).toBe(true);
    expect(await listContainers()).toHaveLength(1);
    doctor.kill('SIGKILL');
    await expect.poll(listContainers).toEqual([]);
  });
});

test('`hula doctor` tries the engine and the usual image', async () => {
  const findingWith = async (image) => {
    const { home } = settingsWith({ containers: { image } });
    const own = { OPENAI_BASE_URL: `http://${host}`, HULA_URL: `http://${host}` };
    const { stdout } = await hula(['doctor', '--json'], cleanEnv(home, { ...ENV, ...own }));
    return JSON.parse(stdout).findings.find(({ name }) => name === 'Sandbox');
  };
  expect(await findingWith(IMAGE)).toMatchObject({ level: 'ok', detail: expect.stringContaining(IMAGE) });
  expect(await findingWith(EMPTY)).toMatchObject({
    level: 'warning',
    fix: expect.stringContaining('containers.image'),
  });
});

describe('a task', () => {
  const system = useSystem(() => ENV);

  test("is checked, and its agent's shell finds no secret, no data of HULA's, and neither the API nor Temporal", async () => {
    system.configure({ containers: { image: IMAGE } });
    writeFiles(system.home, { '.env': `GITHUB_TOKEN=${SECRET}` });
    const probes = [
      'env | grep -c made-up; cat /proc/*/environ | grep -c made-up',
      `ls ${system.home} /workspace/*`,
      `curl -sS ${system.api.url}/healthz; curl -sS http://${system.env.TEMPORAL_ADDRESS}`,
      'touch /workspace/x /workspace/given/x /usr/x /x; grep CapEff /proc/self/status',
      'grep -o " /run/hula/node/[^ ]* r." /proc/self/mountinfo',
    ];
    const code = [calling(...probes.map(shell)), calling(greet('Helo', 'Hello'), submit())];
    const repo = repoWith({ checks: [{ name: 'spelling', run: 'git grep Hello' }] });
    const task = await system.start({ repo, strategy: 'swe-agent', review: ['code'], script: { code } });
    expect((await task.atLast()).code).toMatchObject({
      files: [{ path: 'src/greet.js' }],
      stopReason: 'passed',
    });

    const [secrets, folders, services, writes, node] = resultsIn(task.requests('code')[1]);
    expect(secrets).toMatch(/\n0\n0$/);
    expect(folders).toContain(`cannot access '${system.home}'`);
    expect(folders.match(/^\/workspace\/.*/gm)).toEqual(
      ['given', 'home', 'repo', 'tmp'].map((part) => `/workspace/${part}:`),
    );
    expect(services.match(/Failed to connect/g)).toHaveLength(2);
    expect(writes.match(/Read-only file system/g)).toHaveLength(4);
    expect(node).toMatch(/code 0\.(\s+\S+ ro)+$/);
    expect(writes).toMatch(/CapEff:\s+0+$/);

    await task.decide('cancel');
    await expect.poll(listContainers).toEqual([]);
  });
});
