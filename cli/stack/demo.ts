import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SAMPLE_FEEDBACK } from '../../examples/sample-script.ts';
import { loadSettings } from '../../lib/config/settings.ts';
import { gitText } from '../../lib/git/run.ts';
import { InputError } from '../../lib/system/errors.ts';
import { freePort } from '../../lib/system/ports.ts';
import type { Variables } from '../../lib/system/variables.ts';
import { ApiClient } from '../client.ts';
import { follow, lastEventId, renderTask } from '../tasks/present.ts';
import { colour, command, indented, print } from '../terminal.ts';
import { type Demo, SCRIPTED_NOTICE, setUpSample } from './sample.ts';
import { untilAskedToStop } from './signals.ts';
import { startStack } from './stack.ts';

/** Takes the sample issue to a branch through a whole, throw-away HULA. The demo plays the reviewer. */
export async function runDemo({ live = false }: { live?: boolean }): Promise<void> {
  const own = loadSettings();
  const home = mkdtempSync(join(tmpdir(), 'hula-demo-'));
  process.on('exit', () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  untilAskedToStop().then(() => process.exit(130));

  const sample = await setUpSample(own, home, live, await privateSettings());
  print(live ? 'This demo uses the model that you have configured.' : colour.yellow(SCRIPTED_NOTICE));
  print('\nStarting Temporal, a worker and the API…');
  const stack = await startStack(sample.settings);
  try {
    await playReviewer(new ApiClient(stack.url, stack.token), sample);
  } finally {
    await stack.stop();
    await sample.stop();
  }
  print(
    `\n${colour.bold('Next')}\n  ${command('up --demo')}  ${colour.dim('# the same sample, with you as the reviewer')}`,
  );
}

export async function privateSettings(): Promise<Variables> {
  const settings: Variables = { HULA_TOKEN: randomUUID(), HULA_HOST: '127.0.0.1', HULA_URL: undefined };
  for (const name of ['HULA_PORT', 'HULA_TEMPORAL_PORT', 'HULA_TEMPORAL_UI_PORT'])
    settings[name] = String(await freePort(0));
  return settings;
}

async function playReviewer(api: ApiClient, { repo, issue }: Demo): Promise<void> {
  print(`\n${colour.bold('The issue')}\n${indented(`${issue.title}\n${issue.description}`, 2)}\n`);
  const { id } = (await api.start({ repo, issue })).task;
  let lastSeen = 0;
  let hasRevised = false;

  for (;;) {
    const task = await follow(api, id, lastSeen);
    lastSeen = await lastEventId(api, id);
    print(`\n${await renderTask(api, task)}\n`);

    if (task.blocked) throw new InputError(`The task is blocked: ${task.blocked.reason}`);
    if (task.branch) return print(await gitText(['log', '-1', '--stat', task.branch], { cwd: repo }));

    const { revision } = task;
    if (task.stage === 'plan' && !hasRevised) {
      hasRevised = true;
      await api.send(id, 'revise', { revision, feedback: SAMPLE_FEEDBACK });
    } else {
      await api.send(id, 'approve', { revision });
    }
  }
}
