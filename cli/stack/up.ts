import { join } from 'node:path';
import { API_PATH } from '../../contracts/api.ts';
import { demoHomeOf } from '../../lib/config/running-stack.ts';
import { loadSettings, type Settings } from '../../lib/config/settings.ts';
import { InputError } from '../../lib/system/errors.ts';
import { findTemporalCli } from '../../worker/temporal-cli.ts';
import { renderFinding } from '../doctor/finding.ts';
import { checkSandbox } from '../doctor/installation.ts';
import { checkModelSetting } from '../doctor/model.ts';
import { colour, columns, command, inform, print } from '../terminal.ts';
import { type Demo, SCRIPTED_NOTICE, setUpSample } from './sample.ts';
import { untilAskedToStop } from './signals.ts';
import { lockHome, type Stack, startStack } from './stack.ts';

export async function up({ demo = false, live = false }: { demo?: boolean; live?: boolean }): Promise<void> {
  if (live && !demo) throw new InputError('--live: goes with --demo.');
  const own = loadSettings();
  const home = demo ? demoHomeOf(own.home) : own.home;
  const unlock = lockHome(home);

  const sample = demo ? await setUpSample(own, home, live) : undefined;
  const settings = sample?.settings ?? own;
  const stack = await startStack(settings);
  const stopRequested = untilAskedToStop();
  await welcome(stack, settings, sample);

  await stopRequested;
  inform('\nStopping. Open tasks go on at the next start.');
  await stack.stop();
  await sample?.stop();
  unlock();
}

async function welcome(stack: Stack, settings: Settings, sample: Demo | undefined): Promise<void> {
  const findings = sample?.isScripted ? [] : [checkModelSetting(settings), await checkSandbox(settings)];
  const temporalCli = settings.env.TEMPORAL_ADDRESS ? undefined : findTemporalCli(settings);
  const links = [
    ['Page', `${stack.publicUrl}/?token=${encodeURIComponent(stack.token)}`],
    ['API', `${stack.publicUrl}${API_PATH}  (described at ${API_PATH}/openapi.json)`],
    ['Temporal', `${stack.temporalUiUrl ?? ''}  (server at ${stack.temporalAddress})`.trim()],
    ...(temporalCli ? [['Its CLI', temporalCli]] : []),
    ['Token', `\`${command('token')}\` prints it`],
    ['Data', `${settings.home}  (logs in ${join(settings.home, 'logs')})`],
  ];
  const start = sample
    ? `start --repo ${sample.repo} --issue-file ${sample.issueFile}`
    : 'start "Title" -d "Description" --repo URL-or-path';

  print(
    [
      colour.bold('HULA is running.'),
      columns(links)
        .map((line) => `  ${line}`)
        .join('\n'),
      ...findings.filter(({ level }) => level !== 'ok').map(renderFinding),
      ...(sample?.isScripted ? [colour.yellow(SCRIPTED_NOTICE)] : []),
      `Next, open the page; or, in another terminal:\n  ${command(start)}`,
      'Ctrl-C stops it.',
    ].join('\n\n'),
  );
}
