import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ApiClient } from '../../cli/client.ts';
import { privateSettings } from '../../cli/stack/demo.ts';
import { type Stack, startStack } from '../../cli/stack/stack.ts';
import { editBlock, type Script, startScriptedModel } from '../../examples/scripted-model.ts';
import { loadSettings, type Settings } from '../../lib/config/settings.ts';
import { git } from '../../lib/git/run.ts';
import type { Variables } from '../../lib/system/variables.ts';

export const FILE = 'greet.js';
/** The model never answers a prompt that holds this. */
export const NEVER_ANSWERED = 'Think for ever';

const ANSWERS: Record<string, string> = {
  files: JSON.stringify({ files: [{ path: FILE, reason: 'Holds the greeting.' }] }),
  plan: JSON.stringify({
    summary: 'Fix it.',
    steps: [{ path: FILE, action: 'modify', change: 'Spell it right.' }],
  }),
  code: editBlock(FILE, "export const greeting = 'Helo';", "export const greeting = 'Hello';"),
};

const fixGreeting: Script = ({ step, prompt }) =>
  prompt.includes(NEVER_ANSWERED) ? () => {} : (ANSWERS[step] ?? '');

/** What `hula up` runs, with an instant model, and a repository that has one check. */
export class Service {
  private stack: Stack | undefined;

  constructor(
    readonly settings: Settings,
    readonly repo: string,
  ) {}

  get running(): Stack {
    if (!this.stack) throw new Error('The service is not running.');
    return this.stack;
  }

  get api(): ApiClient {
    return new ApiClient(this.running.url, this.running.token);
  }

  async start(): Promise<void> {
    this.stack = await startStack(this.settings);
  }

  async stop(): Promise<void> {
    await this.stack?.stop();
    this.stack = undefined;
  }
}

export async function makeRepository(cwd: string, settings = ''): Promise<void> {
  mkdirSync(cwd);
  writeFileSync(join(cwd, FILE), "export const greeting = 'Helo';\n");
  writeFileSync(
    join(cwd, '.hula.yml'),
    `checks: [{ name: spelling, run: grep -q Hello ${FILE} }]\n${settings}`,
  );
  await git(['init', '--initial-branch=main'], { cwd });
  await git(['add', '--all'], { cwd });
  await git(['commit', '--message', 'Greet'], {
    cwd,
    config: { 'user.name': 'HULA', 'user.email': 'hula@localhost' },
  });
}

export async function withService<T>(
  work: (service: Service) => Promise<T>,
  config = '',
  env: Variables = {},
  script = fixGreeting,
): Promise<T> {
  const home = mkdtempSync(join(tmpdir(), 'hula-bench-'));
  const model = await startScriptedModel(script);
  writeFileSync(join(home, 'hula.yml'), `strategy: hula\n${config}`);
  const variables = {
    ...env,
    OPENAI_BASE_URL: model.url,
    HULA_CONFIG: join(home, 'hula.yml'),
    HULA_SANDBOX: 'bubblewrap',
  };
  const service = new Service(
    loadSettings({ ...process.env, ...(await privateSettings()), ...variables, HULA_HOME: home }, home),
    join(home, 'repo'),
  );
  try {
    await makeRepository(service.repo);
    await service.start();
    return await work(service);
  } finally {
    await Promise.all([service.stop(), model.stop()]);
    rmSync(home, { recursive: true, force: true });
  }
}
