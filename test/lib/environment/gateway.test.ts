import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { fetch, ProxyAgent } from 'undici';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { proxyFor } from '../../../lib/config/network.ts';
import { Gateway } from '../../../lib/environment/sandbox/network/gateway.ts';
import { accessForSetup, Denied, resolveAllowed } from '../../../lib/environment/sandbox/network/policy.ts';
import { listen } from '../../../lib/system/ports.ts';
import { scratchFolder, testSettings } from '../../support/files.ts';
import { serveGit } from '../../support/git-server.ts';
import { startRegistry } from '../../support/registry.ts';
import { Repo } from '../../support/repo.ts';

const TOKEN = 'made-up-for-this-test';
const server = createServer((request, response) =>
  response.end(request.headers.authorization ?? 'anonymous'),
);
const cleanUps = [];
let port;
let registry;

beforeAll(async () => {
  port = await listen(server, 0, '127.0.0.1');
  registry = await startRegistry(TOKEN, 'money', {});
});
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));
afterAll(() => [server.close(), registry.stop()]);

/** Returns a function that sends requests through a gateway as a tool in the sandbox would. */
async function open(network, env = {}) {
  const settings = testSettings(
    { TOKEN, NODE_EXTRA_CA_CERTS: registry.certificateFile, ...env },
    { network: { publicRegistries: false, ...network } },
  );
  const gateway = new Gateway({ settings }, accessForSetup(settings));
  const uri = `http://127.0.0.1:${await listen(gateway.server, 0, '127.0.0.1')}`;
  const dispatcher = new ProxyAgent({ uri, requestTls: { ca: gateway.certificates.slice(-2) } });
  cleanUps.push(
    () => dispatcher.destroy(),
    () => gateway.close(),
  );
  return Object.assign((url, method) => fetch(url, { dispatcher, method }), { gateway, uri });
}

test("only allowed hosts are reached, and HULA's own port never", async () => {
  const url = `http://127.0.0.1:${port}`;
  expect((await (await open({ allowedHosts: [`127.0.0.1:${port}`] }))(url)).status).toBe(200);

  for (const [allowedHosts, env] of [
    [[]],
    [['127.0.0.1']],
    [[`localhost:${port}`, `127.0.0.1:${port}`], { HULA_HOST: 'localhost', HULA_PORT: `${port}` }],
  ]) {
    const ask = await open({ allowedHosts }, env);
    await expect(ask(url)).rejects.toThrow();
    expect([...ask.gateway.failures]).toEqual([[`127.0.0.1:${port}`, 'not an allowed host']]);
  }
});

test.each(['127.0.0.1', '[::ffff:127.0.0.1]'])("HULA's own port is known at %s", async (host) => {
  const url = new URL(`http://${host}:${port}`);
  await expect(resolveAllowed(testSettings(), url)).resolves.toBeTruthy();
  await expect(resolveAllowed(testSettings({ HULA_PORT: `${port}` }), url)).rejects.toBeInstanceOf(Denied);
});

test("a registry's credential is added to downloads under its path, and to nothing else", async () => {
  const plain = { url: `http://127.0.0.1:${port}/maven`, tokenEnv: 'TOKEN', user: 'ci' };
  const ask = await open({ registries: [{ url: registry.url, tokenEnv: 'TOKEN' }, plain] });

  const answer = await ask(`${registry.url}/money`);
  expect([answer.status, answer.headers.get('set-cookie')]).toEqual([200, null]);
  expect((await ask(`${registry.url}/money`, 'PUT')).status).toBe(401);
  expect((await ask(`${registry.url}-admin/tokens`)).status).toBe(401);
  expect(await (await ask(`${plain.url}/a.jar`)).text()).toBe(`Basic ${btoa(`ci:${TOKEN}`)}`);
  expect(await (await ask(`${plain.url}/..%2fadmin`)).text()).toBe('anonymous');
});

test('a private git dependency can be fetched, and not pushed to', async () => {
  const root = scratchFolder();
  const dependency = Repo.create({ 'a.txt': 'private' }).bareCopy(join(root, 'team/dep.git'));
  const gitServer = createServer((request, response) =>
    request.headers.authorization === `Basic ${btoa(`ci:${TOKEN}`)}`
      ? serveGit(root, new URL(request.url, 'http://localhost'), request, response)
      : response.writeHead(401).end(),
  );
  cleanUps.push(() => gitServer.close());
  const url = `http://127.0.0.1:${await listen(gitServer, 0, '127.0.0.1')}/team`;
  const ask = await open({ registries: [{ url, tokenEnv: 'TOKEN', user: 'ci' }] });
  const cwd = scratchFolder();
  const env = {
    PATH: process.env.PATH,
    GIT_TERMINAL_PROMPT: '0',
    GIT_CONFIG_NOSYSTEM: '1',
    http_proxy: ask.uri,
  };
  const git = (...args) => execa('git', args, { cwd, env, extendEnv: false });

  await git('clone', `${url}/dep.git`, '.');
  expect((await git('show', 'HEAD:a.txt')).stdout).toBe('private');
  await expect(git('push', 'origin', 'HEAD:refs/heads/new')).rejects.toThrow('could not read Username');
  expect(dependency.branches()).toEqual(['main']);
  for (const path of [
    'git-receive-pack',
    'git-receive-pack;/git-upload-pack',
    'git-upload-pack?service=other',
  ])
    expect((await ask(`${url}/dep.git/${path}`, 'POST')).status).toBe(401);
});

test('a registry whose certificate this machine does not trust gets no credential', async () => {
  const ask = await open(
    { registries: [{ url: registry.url, tokenEnv: 'TOKEN' }] },
    { NODE_EXTRA_CA_CERTS: undefined },
  );
  expect((await ask(`${registry.url}/untrusted`)).status).toBe(502);
  expect(registry.requests.map(({ path }) => path)).not.toContain('/npm/untrusted');
});

test("the company's proxy is used, with its password", async () => {
  const seen = [];
  const proxy = createServer().on('connect', ({ url, headers }, socket) => {
    seen.push([url, atob(headers['proxy-authorization'].slice(6))]);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket
      .on('error', () => {})
      .pipe(connect(port, '127.0.0.1'))
      .pipe(socket);
  });
  const HTTPS_PROXY = `http://team:p%40ss@127.0.0.1:${await listen(proxy, 0, '127.0.0.1')}`;
  cleanUps.push(() => proxy.close());

  const ask = await open({ allowedHosts: ['*.example.test'] }, { HTTPS_PROXY });
  expect(await (await ask('http://packages.example.test/a')).text()).toBe('anonymous');
  expect(seen).toEqual([['packages.example.test:80', 'team:p@ss']]);
});

test.each([
  ['', 'proxy:3128'],
  ['other.test, .example.test', undefined],
  ['ample.test', 'proxy:3128'],
  ['git.example.test:8443', 'proxy:3128'],
  ['*', undefined],
])('with NO_PROXY=%j the proxy is %s', (NO_PROXY, expected) => {
  expect(
    proxyFor({ variables: { https_proxy: 'proxy:3128', NO_PROXY } }, new URL('https://git.example.test'))
      ?.host,
  ).toBe(expected);
});
