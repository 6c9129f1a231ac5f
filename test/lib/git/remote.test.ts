import { existsSync, readFileSync, renameSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { loadSettings } from '../../../lib/config/settings.ts';
import { Mirror } from '../../../lib/git/mirror.ts';
import { pushNewBranch } from '../../../lib/git/push.ts';
import { listen } from '../../../lib/system/ports.ts';
import { findOnPath } from '../../../lib/system/programs.ts';
import { FORGE_TOKEN, startFake } from '../../support/fakes/index.ts';
import { cleanEnv, programFolder, scratchFolder, testSettings, writeFiles } from '../../support/files.ts';
import { serveGit } from '../../support/git-server.ts';
import { Repo } from '../../support/repo.ts';
import { blockedBy, FILES, prepare } from './support.ts';

describe('credentials', () => {
  let forge;
  beforeAll(async () => {
    forge = await startFake('github');
  });
  afterAll(() => forge.stop());

  test('a token reaches the server, and is in no argument list and no config', async () => {
    const remote = forge.host(Repo.create(FILES), 'team/token');
    const log = join(scratchFolder(), 'arguments');
    const git = `echo "$@" >> ${log}; exec ${findOnPath('git', process.env.PATH)} "$@"`;
    const settings = testSettings(
      { FORGE_TOKEN, PATH: `${programFolder({ git })}:${process.env.PATH}` },
      { connections: [{ type: 'github', url: forge.url, tokenEnv: 'FORGE_TOKEN' }] },
    );
    const { mirror, outgoing, commit } = await prepare(remote.url, settings);
    await pushNewBranch(mirror, outgoing, 'hula/x');

    const written = readFileSync(log, 'utf8') + readFileSync(join(mirror.path, 'config'), 'utf8');
    expect(remote.git('rev-parse', 'hula/x')).toBe(commit);
    expect(written).toContain('push --porcelain');
    expect(written).not.toMatch(new RegExp(`${FORGE_TOKEN}|Authorization`));
  });

  test("with no connection, the operator's credential helper is used, and nothing prompts", async () => {
    const remote = forge.host(Repo.create(FILES), 'team/helper');
    const asked = join(scratchFolder(), 'asked');
    const askpass = join(programFolder({ askpass: `touch ${asked}` }), 'askpass');
    const settings = testSettings({ GIT_ASKPASS: askpass, SSH_ASKPASS: askpass });
    await expect(prepare(remote.url, settings)).rejects.toMatchObject(blockedBy('git-auth'));
    expect(existsSync(asked)).toBe(false);

    writeFiles(settings.home, {
      '.gitconfig': `[credential]\nhelper = "!echo username=x-access-token; echo password=${FORGE_TOKEN}; :"\n`,
    });
    const { mirror, outgoing } = await prepare(remote.url, settings);
    expect(await pushNewBranch(mirror, outgoing, 'hula/x')).toBe('hula/x');
  });

  test("ssh runs in batch mode, with the operator's agent", async () => {
    const remote = Repo.create(FILES).bareCopy();
    const log = join(scratchFolder(), 'ssh');
    const ssh = `echo "$SSH_AUTH_SOCK $*" >> ${log}; for last; do :; done; exec sh -c "$last"`;
    const settings = testSettings({
      SSH_AUTH_SOCK: '/agent',
      PATH: `${programFolder({ ssh })}:${process.env.PATH}`,
    });
    const { mirror, outgoing } = await prepare(`git@localhost:${remote.path}`, settings);

    expect(await pushNewBranch(mirror, outgoing, 'hula/x')).toBe('hula/x');
    for (const line of readFileSync(log, 'utf8').trim().split('\n'))
      expect(line).toMatch(/^\/agent -o BatchMode=yes/);
  });

  test('a commit that is here already needs no remote', async () => {
    const repo = Repo.create(FILES);
    const { mirror, base } = await prepare(repo.path);
    renameSync(repo.path, `${repo.path}-moved`);
    await expect(mirror.ensureCommit(base)).resolves.toBeUndefined();
  });
});

test('a proxy that is named only in .env is used', async () => {
  const remote = Repo.create({ 'a.txt': 'a' });
  const proxy = createServer((request, response) =>
    serveGit(remote.path, new URL(request.url), request, response),
  );
  onTestFinished(() => proxy.close());
  const home = scratchFolder({ '.env': `HTTP_PROXY=127.0.0.1:${await listen(proxy, 0, '127.0.0.1')}` });
  const mirror = new Mirror('http://git.test/.git', loadSettings(cleanEnv(home), home));
  expect((await mirror.resolveBase(null)).commit).toBe(remote.git('rev-parse', 'HEAD'));
});
