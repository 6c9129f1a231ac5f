import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Sample } from '../../contracts/review.ts';
import { describeBlock } from '../../contracts/wording.ts';
import { answerSampleIssue } from '../../examples/sample-script.ts';
import { startScriptedModel } from '../../examples/scripted-model.ts';
import { requireModel } from '../../lib/config/models.ts';
import { ensureAdminToken } from '../../lib/config/secrets.ts';
import { loadSettings, type Settings } from '../../lib/config/settings.ts';
import { BlockingError, InputError } from '../../lib/system/errors.ts';
import type { Variables } from '../../lib/system/variables.ts';
import { ensureSample } from '../../lib/tasks/sample.ts';
import { obtainTemporalCli } from '../../worker/temporal-cli.ts';
import { inform } from '../terminal.ts';

export const SCRIPTED_NOTICE =
  'The model is SCRIPTED: its answers were written in advance, for the sample issue alone. Everything else is real.\n' +
  'Add --live to use the model that you have configured.';

export interface Demo extends Sample {
  settings: Settings;
  issueFile: string;
  isScripted: boolean;
  stop(): Promise<void>;
}

/** Makes the sample repository in `home`, and settings that keep the demo apart from real tasks. */
export async function setUpSample(
  own: Settings,
  home: string,
  isLive: boolean,
  extra: Variables = {},
): Promise<Demo> {
  if (isLive) requireConfiguredModel(own);
  const { repo, issue } = await ensureSample(home);
  const issueFile = join(home, 'issue.md');
  writeFileSync(issueFile, `# ${issue.title}\n\n${issue.description}\n`);
  writeFileSync(join(home, 'task.json'), JSON.stringify({ repo, issue }, null, 2));

  const model = isLive ? undefined : await startScriptedModel(answerSampleIssue);
  // With no connection or notification, it cannot act on real issues.
  const { models, sandbox, containers, network, checks, strategy, strategies, budget } = own.config;
  // Only scripted code runs without a sandbox. What a live model writes gets the usual one.
  const config = model
    ? {
        models: { scripted: { baseUrl: model.url } },
        repositories: [{ repo, sandbox: 'none' }],
      }
    : { models, sandbox, containers, network, checks, strategy, strategies, budget };
  writeFileSync(join(home, 'hula.yml'), stringify(config));

  // The demo has its own Temporal and database, and moves to its own folder so that no .env brings others back.
  const {
    TEMPORAL_ADDRESS: _temporal,
    HULA_DATABASE_URL: _database,
    GITHUB_TOKEN: _github,
    ...variables
  } = own.variables;
  const inherited = {
    ...variables,
    HULA_HOME: home,
    HULA_CONFIG: join(home, 'hula.yml'),
    HULA_TOKEN: extra.HULA_TOKEN ?? ensureAdminToken(own),
    HULA_TEMPORAL_CLI: await obtainTemporalCli(own, inform),
    ...(model && { HULA_MODEL: 'scripted' }),
    ...extra,
  };
  process.chdir(home);
  return {
    settings: loadSettings(inherited),
    repo,
    issue,
    issueFile,
    isScripted: !isLive,
    stop: async () => model?.stop(),
  };
}

function requireConfiguredModel(settings: Settings): void {
  try {
    requireModel(settings, null);
  } catch (error) {
    throw error instanceof BlockingError ? new InputError(`--live: ${describeBlock(error.blocked)}`) : error;
  }
}
