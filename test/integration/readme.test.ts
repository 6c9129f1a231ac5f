import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, expect, inject, test } from 'vitest';
import { ROOT } from '../../lib/system/installation.ts';
import { scratchFolder } from '../support/files.ts';
import { up } from '../support/processes.ts';
import { Repo } from '../support/repo.ts';

let service;
afterAll(() => service?.stop());

test("the README's curl lines, as printed, take the sample to a branch", async () => {
  const env = { PATH: process.env.PATH, HOME: scratchFolder(), HULA_TEMPORAL_CLI: inject('temporalCli') };
  service = await up(env, ['--demo']);

  const blocks = readFileSync(join(ROOT, 'README.md'), 'utf8').matchAll(/```sh\n(.*?)```/gs);
  const lines = [...blocks].map(([, block]) => block).find((block) => block.includes('curl'));
  // The lines name the default port. If something else holds it, they must not be sent there.
  expect(lines).toContain(service.url);
  const { stdout } = await execa('sh', ['-ec', lines], { env, extendEnv: false });

  const answers = stdout.split(/(?=\{"id":)/).map((answer) => JSON.parse(answer));
  expect(answers.map(({ stage, revision, outcome }) => [stage, revision, outcome])).toEqual([
    ['plan', 2, null],
    ['plan', 3, null],
    ['code', 4, null],
    ['publish', 4, 'branched'],
  ]);
  const { repo, branch } = answers.at(-1);
  expect(new Repo(repo).git('log', '-1', branch)).toContain('Approved-by: admin');
});
