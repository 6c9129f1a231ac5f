import { statSync } from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { findHosting, listConnections } from '../../../lib/config/connections.ts';
import { sandboxModeFor } from '../../../lib/config/repositories.ts';
import { ensureAdminToken } from '../../../lib/config/secrets.ts';
import { loadSettings } from '../../../lib/config/settings.ts';
import { cleanEnv, scratchFolder, testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

function load(files, env = {}) {
  const folder = scratchFolder(files);
  return loadSettings(cleanEnv(folder, env), folder);
}

test('with nothing set, the API is on loopback and the sandbox is on', () => {
  const settings = load({});
  expect(settings.env.HULA_HOST).toBe('127.0.0.1');
  expect(sandboxModeFor(settings, '/repo')).toBe('bubblewrap');
});

test('the environment wins over .env, unless it is blank', () => {
  const { env } = load({ '.env': 'HULA_MODEL=a\nHULA_PORT=1000\n' }, { HULA_MODEL: 'b', HULA_PORT: '' });
  expect(env).toMatchObject({ HULA_MODEL: 'b', HULA_PORT: 1000 });
});

test.each([
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['a byte-order mark', (text) => `\ufeff${text}`],
  ['UTF-16', (text) => iconv.encode(`\ufeff${text}`, 'utf-16le')],
  ['Windows-1252', (text) => iconv.encode(text, 'windows-1252')],
])('settings saved with %s read the same', (_name, save) => {
  const { env, config } = load({
    '.env': save('HULA_MODEL=café\n'),
    'hula.yml': save('tries: 2\nmodels:\n  café: {}\n'),
  });
  expect([env.HULA_MODEL, config.tries, Object.keys(config.models)]).toEqual(['café', 2, ['café']]);
});

test.each([
  [{ 'hula.yml': '```yaml\nbudget:\n  calls: 5\n```\n' }, 'hula.yml, line 1: has a Markdown code fence'],
  [{ 'hula.yml': 'budget:\n\u00a0\u00a0calls: 5\n' }, 'hula.yml, line 2: has a no-break space'],
  [{ 'hula.yml': 'budget:\n  calls:\u00a05\n' }, 'hula.yml, line 2: has a no-break space'],
  [{ 'hula.yml': 'models:\n  a:\n    model: “b”\n' }, 'hula.yml, line 3: has curly quotes'],
  [{ '.env': 'A=1\nHULA_MODEL=“a”\n' }, '.env, line 2: HULA_MODEL: has curly quotes'],
])('what pasting left in %j is named with its line', (files, message) => {
  expect(() => load(files)).toThrow(message);
});

test('no-break spaces around a value in .env are no part of it', () => {
  expect(load({ '.env': '\u00a0HULA_MODEL\u00a0=\u00a0a\u00a0\n' }).env.HULA_MODEL).toBe('a');
});

test('a section whose entries are commented out is empty, and null stays null', () => {
  const { config } = load({ 'hula.yml': 'connections:\n#  - type: gitea\ntimers:\n  remindAfter: null\n' });
  expect(config).toMatchObject({ connections: [], timers: { remindAfter: null } });
});

test.each([
  [{ 'hula.yml': 'tries: 2\nbudget:\n  cals: 5\n' }, 'line 3: budget.cals: is not a known field'],
  [{ 'hula.yml': 'timers:\n  expireAfter: 7\n' }, 'line 2: timers.expireAfter: must be a length of time'],
  [{ 'hula.yml': 'tries: 2\ntries: 3\n' }, 'line 2: Map keys must be unique'],
  [
    { 'hula.yml': 'connections:\n  - type: gitea\n    url: http://a\n    tokenEnv: ghp_abc\n' },
    'not the secret itself',
  ],
  [{ '.env': 'HULA_PORT=http' }, 'HULA_PORT: must be a port number'],
  [
    { '.env': 'HULA_SANDBOX=off' },
    'HULA_SANDBOX: must be one of bubblewrap, sandbox-runtime, container, none',
  ],
  [{ '.env': 'OPENAI_BASE_URL=localhost:8080' }, 'OPENAI_BASE_URL: must be an address'],
])('%j is refused', (files, message) => expect(() => load(files)).toThrow(message));

test('the token is made once, for its owner alone', () => {
  const settings = load({});
  expect(ensureAdminToken(settings)).toBe(ensureAdminToken(settings));
  expect(statSync(join(settings.home, 'token')).mode & 0o777).toBe(0o600);
});

describe("a connection's token goes to its own repositories", () => {
  test.each([
    ['https://example.com/git/team/app.git', 'team/app'],
    ['git@example.com:team/app.git', 'team/app'],
    ['https://github.com/team/app/', 'team/app'],
    ['http://example.com/git/team/app', undefined],
    ['https://example.com/gitlab/team/app', undefined],
    ['https://example.com/git/../team/app', undefined],
    ['https://example.com.evil.test/git/team/app', undefined],
    ['https://example.com:8443/git/team/app', undefined],
  ])('%s', (repo, project) => {
    const connections = [{ type: 'gitea', url: 'https://example.com/git/', tokenEnv: 'TOKEN' }];
    expect(findHosting(testSettings({ TOKEN: 't', GITHUB_TOKEN: 'g' }, { connections }), repo)?.project).toBe(
      project,
    );
  });
});

test.each([
  ['\n# A comment\nHULA_PROT=1', 'line 3: HULA_PROT: is not a setting. Did you mean HULA_PORT?'],
  ['export openai_api_key=a', 'line 1: openai_api_key: is not a setting. Did you mean OPENAI_API_KEY?'],
  ['OPENAI_API_KEY sk-a', 'line 1: OPENAI_API_KEY: must be written as OPENAI_API_KEY=value'],
  ['GITHUB_TOKEN2=a\nPORT=1\nHULA_PORT=high', 'line 3: HULA_PORT: must be a port number'],
])('in .env, %j is named with its line', (text, message) => {
  const home = scratchFolder({ '.env': text });
  expect(() => loadSettings(cleanEnv(home), home)).toThrow(`.env, ${message}`);
});

test('files that came with a clone configure nothing unless they are named', () => {
  const { path } = Repo.create({ '.env': 'OPENAI_BASE_URL=http://127.0.0.1:9', 'hula.yml': 'sandbox: none' });
  const loadThere = (env) => loadSettings(cleanEnv(scratchFolder(), env), path);
  expect(() => loadThere()).toThrow('hula.yml: is tracked by git');
  const { env, config } = loadThere({ HULA_CONFIG: 'hula.yml' });
  expect([env.OPENAI_BASE_URL, config.sandbox]).toEqual([undefined, 'none']);
});

test('a short admin token is refused', () => {
  expect(() => ensureAdminToken(load({}, { HULA_TOKEN: 'secret' }))).toThrow('16 characters');
});

test('the connection that GITHUB_TOKEN implies has the name that its entry would have', () => {
  const namesWith = (connections) =>
    listConnections(testSettings({ GITHUB_TOKEN: 'g' }, { connections })).map(({ name }) => name);
  expect(namesWith([])).toEqual(['github']);
  expect(namesWith([{ type: 'github', url: 'https://example.com', tokenEnv: 'T' }])).toEqual([
    'github',
    'github-com',
  ]);
});
