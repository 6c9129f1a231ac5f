import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { checkExternalAgent } from '../../cli/doctor/agent.ts';
import { checkModels } from '../../cli/doctor/model.ts';
import { startScriptedModel } from '../../examples/scripted-model.ts';
import { requireModel } from '../../lib/config/models.ts';
import { findServedWindow } from '../../lib/model/served-window.ts';
import { listen } from '../../lib/system/ports.ts';
import { calling } from '../support/agent.ts';
import { programFolder, testSettings } from '../support/files.ts';
import { httpError } from '../support/greeter.ts';
import { startVendor, VENDOR_KEYS, VENDORS } from '../support/vendors/index.ts';

/** Does what the conversation asks, from what it is told. */
function able({ prompt, body }) {
  if (prompt.includes('two colours'))
    return JSON.stringify(body).includes('iVBOR') ? 'Green and purple.' : 'I cannot see.';
  const [, password] = /password: (\w+)/.exec(prompt) ?? [];
  return password ?? calling(['open_box', { label: /labelled (\w+)/.exec(prompt)?.[1] ?? '58443' }]);
}

async function examine(profile, others = {}) {
  const findings = await checkModels(testSettings(VENDOR_KEYS, { models: { it: profile, ...others } }), 'it');
  const lines = findings.map(({ name, level, detail, fix = '' }) => [name, `${level}: ${detail} ${fix}`]);
  return { findings, ...Object.fromEntries(lines) };
}

async function scripted(script, profile = {}) {
  const server = await startScriptedModel(script);
  onTestFinished(server.stop);
  return examine({ baseUrl: server.url, ...profile });
}

test.for(['openai', 'azure', 'anthropic', 'openrouter'])('%s passes, in four requests', async (name) => {
  const { profile, served, refused } = await startVendor(VENDORS[name](), able);
  const { findings } = await examine({ ...profile, contextTokens: 200_000 });
  expect(findings.map(({ name, level }) => `${name} ${level}`)).toEqual(
    ['Model', 'Tools', 'Reasoning', 'Caching', 'Images', 'Window', 'Price'].map((each) => `${each} ok`),
  );
  expect([served.length, refused]).toEqual([4, []]);
});

test('each shortcoming comes with its setting', async () => {
  const [deepseek, mistral] = [
    await startVendor(VENDORS.deepseek(), able),
    await startVendor(VENDORS.mistral(), able),
  ];
  expect(await examine(deepseek.profile)).toMatchObject({
    Tools: expect.stringMatching(/^ok/),
    Reasoning: expect.stringMatching(/^ok: on, at the model's own effort/),
    Images: expect.stringMatching(/^warning: the server refused one.*images: false under models.it/),
    Window: expect.stringMatching(/^warning: not known, so 128,000 tokens.*contextTokens/),
  });
  expect((await examine(mistral.profile)).Reasoning).toMatch(
    /^warning: none was reported.*reasoningEffort: high/,
  );
  expect((await examine({ ...mistral.profile, reasoningEffort: 'max' })).Reasoning).toMatch(
    /refused the effort max/,
  );
  expect((await scripted(able, { model: 'claude-opus-5' })).Caching).toMatch(/^warning.*api: messages/);
});

test.each([
  [() => 'I would open it.', /made no usable call.*tools: false/],
  [() => calling(['open_box', { label: '58443' }]), /did not act on the first result/],
  [
    () => httpError(400, { message: '"auto" tool choice requires --enable-auto-tool-choice' }),
    /said: 400 "auto"/,
  ],
])('a model that does not use tools is found out: %#', async (script, words) => {
  const { Model, Tools } = await scripted(script);
  expect([Model, Tools]).toEqual([expect.stringMatching(/^ok/), expect.stringMatching(words)]);
});

test("Ollama's small window is an error", async () => {
  const { profile } = await startVendor(VENDORS.ollama(2_048), able);
  expect((await examine(profile)).Window).toMatch(/^error.*OLLAMA_CONTEXT_LENGTH.*contextTokens: 2048/);
});

test('a failure names its request, and never the key', async () => {
  const script = (request) =>
    request.prompt.includes('a note')
      ? httpError(400, { message: `Bad turn for ${VENDOR_KEYS.VENDOR_KEY}` })
      : able(request);
  expect((await scripted(script, { apiKeyEnv: 'VENDOR_KEY' })).Model).toMatch(
    /^error.*in request 2.*Bad turn for \[secret\]/,
  );
});

test('each model of a profile with steps is checked', async () => {
  const [own, quick] = [await startVendor(VENDORS.openai(), able), await startVendor(VENDORS.vllm(), able)];
  const { findings } = await examine({ ...own.profile, steps: { files: 'quick' } }, { quick: quick.profile });
  expect(findings.filter(({ name }) => name === 'Tools')).toMatchObject([
    { model: quick.profile.model, level: 'ok' },
    { model: own.profile.model, level: 'ok' },
  ]);
});

test.each([
  [
    '/v1/models',
    {
      data: [
        { id: 'other', max_model_len: 1 },
        { id: 'it', max_model_len: 32_768 },
      ],
    },
  ],
  ['/v1/models', { data: [{ id: 'model.gguf', meta: { n_ctx: 32_768, n_ctx_train: 1 } }] }],
  ['/api/ps', { models: [{ name: 'it:latest', context_length: 32_768 }] }],
])('the window is read from %s', async (path, list) => {
  const server = createServer(({ url }, response) => response.end(JSON.stringify(url === path ? list : {})));
  const baseUrl = `http://127.0.0.1:${await listen(server, 0, '127.0.0.1')}/v1`;
  onTestFinished(() => server.close().closeAllConnections());
  const model = requireModel(testSettings({}, { models: { it: { baseUrl } } }), 'it');
  expect(await findServedWindow(model, AbortSignal.timeout(10_000))).toBe(32_768);
});

test('a limit on the reply is named where it is the cause', async () => {
  const cut = await scripted(() => ({ text: '', finishReason: 'length' }), { maxOutputTokens: 100 });
  expect(cut.findings).toMatchObject([
    { level: 'error', fix: expect.stringContaining('Raise maxOutputTokens') },
  ]);

  const { profile } = await startVendor(VENDORS.anthropic('claude-haiku-4-5', { isOld: true }), able);
  expect((await examine({ ...profile, maxOutputTokens: 1_000 })).Reasoning).toMatch(
    /^warning.*Raise maxOutputTokens/,
  );
});

test('a short rate limit is waited out, and only an effort that was sent is reported', async () => {
  let requests = 0;
  const script = (request) =>
    requests++ ? able(request) : httpError(429, { message: 'Try again in 10ms.' });
  const profile = { api: 'responses', reasoningEffort: 'high', extraBody: { reasoning: null } };
  expect(await scripted(script, profile)).toMatchObject({
    Tools: expect.stringMatching(/^ok/),
    Reasoning: expect.stringContaining("the model's own effort"),
  });
});

test('a preset needs its program, and a model with its protocol', async () => {
  const details = async (env) => {
    const settings = testSettings(env, { strategies: { external: { preset: 'claude-code' } } });
    return (await checkExternalAgent(settings)).map(({ level, detail }) => `${level}: ${detail}`);
  };
  expect(await details({ PATH: '/nowhere', OPENAI_API_KEY: 'key' })).toEqual([
    'warning: claude is not on PATH',
    'warning: claude-code needs a model with api: messages, and gpt-5.4 has api: responses',
  ]);
  const PATH = programFolder({ claude: 'true' });
  expect(await details({ PATH, ANTHROPIC_API_KEY: 'key' })).toEqual([`ok: claude-code, at ${PATH}/claude`]);
});
