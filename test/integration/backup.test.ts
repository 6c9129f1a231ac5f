import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, inject, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '../../examples/scripted-model.ts';
import { ROOT } from '../../lib/system/installation.ts';
import { scratchFolder } from '../support/files.ts';
import { ANSWERS, FIXED, GREETER } from '../support/greeter.ts';
import { hula, up } from '../support/processes.ts';
import { Repo } from '../support/repo.ts';
import { lastingPort } from '../support/servers.ts';

test("a waiting task and a user's token come back from a backup that is made as the manual says", async () => {
  const [, lines] = /```sh\n([^`]*tar [^`]*)```/.exec(readFileSync(join(ROOT, 'docs/operations.md'), 'utf8'));
  const [backUp, restore] = lines.split('\n');
  const model = await startScriptedModel(({ step }) => ANSWERS[step]);
  const env = {
    PATH: process.env.PATH,
    HOME: scratchFolder(),
    HULA_TEMPORAL_CLI: inject('temporalCli'),
    OPENAI_BASE_URL: model.url,
  };
  for (const name of ['HULA_PORT', 'HULA_TEMPORAL_PORT', 'HULA_TEMPORAL_UI_PORT'])
    env[name] = String(await lastingPort());
  const repo = Repo.create(GREETER);

  let service = await up(env);
  onTestFinished(() => Promise.all([service.stop(), model.stop()]));
  const { stdout: token } = await hula(['user', 'add', 'reviewer'], env);
  const asReviewer = async (...args) =>
    JSON.parse((await hula([...args, '--json'], { ...env, HULA_TOKEN: token })).stdout);
  const { id } = await asReviewer(
    'start',
    'Fix it',
    '--repo',
    repo.path,
    '--strategy',
    'hula',
    '--review',
    'code',
  );
  await service.stop();

  await execa('sh', ['-ec', backUp], { env, extendEnv: false });
  rmSync(join(env.HOME, '.hula'), { recursive: true });
  await execa('sh', ['-ec', restore], { env, extendEnv: false });

  service = await up(env);
  const { branch } = await asReviewer('approve', id, '--revision', '3');
  expect(repo.git('show', `${branch}:src/greet.js`)).toBe(FIXED.trim());
});
