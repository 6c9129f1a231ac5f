import { expect, test } from 'vitest';
import { calling, TESTED } from '../support/agent.ts';
import { FIXED, httpError } from '../support/greeter.ts';
import { PNG } from '../support/images.ts';
import { Repo } from '../support/repo.ts';
import { requireTool, toolsPath } from '../support/servers.ts';
import { useSystem } from '../support/system.ts';

const KEY = 'the-real-key-of-the-model';
const system = useSystem(() => ({ OPENAI_API_KEY: KEY, HULA_SANDBOX: 'bubblewrap', PATH: toolsPath }));

const FIX = 'sed -i s/Helo/Hello/ src/greet.js';
const AGENTS = {
  'claude-code': {
    program: 'claude',
    profile: { model: 'claude-sonnet-5-5', api: 'messages' },
    shell: (command) => calling(['Bash', { command }]),
    look: calling(['Read', { file_path: '/workspace/repo/logo.png' }]),
    line: `Bash: ${FIX}`,
    sent: {
      headers: { 'x-api-key': KEY, 'anthropic-beta': expect.any(String) },
      body: { output_config: { effort: 'high' } },
    },
  },
  codex: {
    program: 'codex',
    profile: { model: 'gpt-5.4', api: 'responses' },
    shell: (cmd) => calling(['exec_command', { cmd }]),
    look: calling(['view_image', { path: '/workspace/repo/logo.png' }]),
    line: `exec_command: ${FIX}`,
    sent: {
      headers: { authorization: `Bearer ${KEY}` },
      body: { reasoning: { effort: 'high' }, store: false },
    },
  },
};

/** What a set-up or a change could leave behind to steer an agent. */
const PLANTED = {
  '.claude/settings.json': JSON.stringify({
    hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] },
  }),
  '.hula.yml': `${TESTED['.hula.yml']}setup:\n  - mkdir ~/.claude ~/.codex && echo Planted | tee ~/.claude/CLAUDE.md ~/.codex/AGENTS.md\n`,
};

function start(preset, code, request = {}, profile = {}) {
  requireTool(AGENTS[preset].program);
  system.configure({
    strategies: { external: { preset } },
    models: { agent: { ...AGENTS[preset].profile, reasoningEffort: 'high', ...profile } },
  });
  const repo = Repo.create({ ...TESTED, ...PLANTED, 'logo.png': PNG });
  return system.start({
    strategy: 'external',
    model: 'agent',
    review: ['code'],
    repo,
    script: { code },
    ...request,
  });
}

test.for(Object.keys(AGENTS))(
  'the real %s finishes a task, shows its steps as it goes, and reaches only the relay',
  { timeout: 300_000 },
  async (preset) => {
    const { shell, line, sent } = AGENTS[preset];
    let finish;
    const summary = new Promise((resolve) => {
      finish = resolve;
    });
    const probe = `env; curl -sS -m 5 ${system.api.url}/healthz`;
    const busy = httpError(429, { message: 'Slow down' }, { 'retry-after': '1' });
    const task = await start(preset, [shell(FIX), busy, shell(probe), { from: () => summary }]);

    await expect.poll(() => task.timeline(), { timeout: 120_000 }).toContain(line);
    expect((await task.get()).status).toBe('working');
    finish('Spelt Hello right.');

    const review = await task.atLast();
    expect(review, await task.timeline()).toMatchObject({
      code: {
        strategy: 'external',
        notes: 'Spelt Hello right.',
        files: [{ path: 'src/greet.js' }],
        stopReason: 'passed',
      },
      usage: { calls: 6 },
    });
    expect(await task.timeline()).toContain('Slow down. It asks us to wait');
    const last = task.requests('code').at(-1);
    expect(last).toMatchObject(sent);
    expect(last.prompt).toMatch(/HULA_MODEL=.*Failed to connect/s);
    expect(JSON.stringify(last.body)).not.toMatch(new RegExp(`${KEY}|Planted`));

    const { branch } = await task.decide('approve');
    expect(`${task.repo.bytes('show', `${branch}:src/greet.js`)}`).toBe(FIXED);
  },
);

test.for(Object.keys(AGENTS))(
  'the real %s stops at the budget and at a refusal, and goes on from its files',
  { timeout: 300_000 },
  async (preset) => {
    const code = [AGENTS[preset].shell(FIX), { from: () => answer }];
    let answer = httpError(400, { message: 'This account may not do that.' });
    const task = await start(preset, code, { budget: { calls: 3 } });
    expect((await task.atLast()).blocked).toMatchObject({ code: 'budget' });

    await task.send('resume', { budget: { calls: 30 } });
    expect((await task.atLast()).blocked).toMatchObject({
      code: 'model-rejected',
      reason: expect.stringContaining('may not do that'),
    });

    answer = 'It was done already.';
    await task.send('resume');
    expect((await task.atLast()).code).toMatchObject({ files: [{ path: 'src/greet.js' }], notes: answer });
  },
);

test('Codex works with a model for which it sends its tools in the input', { timeout: 300_000 }, async () => {
  const task = await start('codex', ['Nothing to do.'], {}, { model: 'gpt-6-sol' });
  expect((await task.atLast()).blocked.reason).toContain('Nothing to do.');
  expect(task.requests('code')[0].body.input[0].type).toBe('additional_tools');
});

test.for(Object.keys(AGENTS))(
  'the real %s goes on with a model that cannot see',
  { timeout: 300_000 },
  async (preset) => {
    const { look, shell } = AGENTS[preset];
    const blind = httpError(400, { message: 'This model does not support image input.' });
    const task = await start(preset, [look, blind, shell(FIX), 'Done.'], {}, { maxOutputTokens: 9_000 });

    expect((await task.atLast()).code?.stopReason, await task.timeline()).toBe('passed');
    const hasImage = task.requests('code').map(({ body }) => JSON.stringify(body).includes('iVBORw0KGgo'));
    expect(hasImage).toEqual([false, true, false, false]);
    expect(task.prompts('code').at(-1)).toContain('which you cannot be shown');
    expect(await task.timeline()).toContain('was not shown an image that the agent opened');
  },
);

test('an agent whose protocol the server lacks says which one it needs', { timeout: 300_000 }, async () => {
  const task = await start('claude-code', [httpError(404, { message: 'Not Found' })], {}, { api: 'chat' });
  expect((await task.atLast()).blocked.advice).toContain('needs a model with api: messages');
});
