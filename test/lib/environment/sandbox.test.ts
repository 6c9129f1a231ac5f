import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fullImageName, isAllowedImage } from '../../../lib/environment/sandbox/image.ts';
import { findSandboxProblem, fixForBlockedNamespaces } from '../../../lib/environment/sandbox/probe.ts';
import { ROOT } from '../../../lib/system/installation.ts';
import { programFolder, scratchFolder, testSettings } from '../../support/files.ts';

const SWITCH = 'proc/sys/kernel/apparmor_restrict_unprivileged_userns';

test.each([
  [{ [SWITCH]: '1\n', '.dockerenv': '' }, /on the host.*apparmor_restrict_unprivileged_userns=0/],
  [{ [SWITCH]: '1\n' }, /^Allow it with an AppArmor profile/],
  [{ [SWITCH]: '0\n', 'run/.containerenv': '' }, /security_opt/],
  [{}, /max_user_namespaces/],
])('where bubblewrap is refused on a machine with %o, the advice is %s', (files, advice) => {
  expect(fixForBlockedNamespaces(scratchFolder(files))).toMatch(advice);
});

test('the advice names the version of sandbox-runtime that is tested', async () => {
  const { fix } = await findSandboxProblem(testSettings({ PATH: programFolder({}) }), 'sandbox-runtime');
  const [advised] = /@anthropic-ai\/sandbox-runtime@[\d.]+/.exec(fix);
  for (const file of ['scripts/install-integration-tools.sh', 'docs/security.md'])
    expect(readFileSync(join(ROOT, file), 'utf8')).toContain(advised);
});

test.runIf(process.platform === 'linux').each([
  [{}, 'podman or Docker is not installed'],
  [{ docker: 'echo no daemon >&2; exit 1' }, 'docker does not answer (no daemon)'],
  [
    { docker: `echo '{"MemoryLimit":true,"PidsLimit":false}'` },
    'docker cannot limit memory and processes here',
  ],
  [{ podman: `echo '{"host":{"cgroupControllers":[]}}'` }, 'podman cannot limit memory and processes here'],
  [{ docker: `echo '{"MemoryLimit":true,"PidsLimit":true}'` }, undefined],
])('with the engine %o, the problem is: %s', async (programs, reason) => {
  const settings = testSettings({ PATH: programFolder(programs) });
  expect((await findSandboxProblem(settings, 'container'))?.reason).toBe(reason);
});

test.each([
  ['node:22', 'docker.io/library/node:22'],
  ['docker.io/node', 'docker.io/library/node'],
  ['cimg/go:1.23', 'docker.io/cimg/go:1.23'],
  ['localhost/app', 'localhost/app'],
  ['images:5000/app', 'images:5000/app'],
])('the image %s is %s', (image, full) => {
  expect(fullImageName(image)).toBe(full);
});

test.each([
  ['node', 'docker.io/library/node:22', true],
  ['node:22*', 'node:22-slim', true],
  ['node:22', 'node:20', false],
  ['node:22', 'node:22@sha256:abc', false],
  ['node', 'node:22@sha256:abc', true],
  ['node*', 'node.example.com/app', false],
  ['images.example.com/**', 'images.example.com/team/app:1', true],
  ['images.example.com/*', 'images.example.com/team/app:1', false],
  ['images.example.com/**', 'images.example.com.example.org/app', false],
])('the pattern %s allows %s: %s', (pattern, image, isAllowed) => {
  expect(isAllowedImage([pattern], image)).toBe(isAllowed);
});
