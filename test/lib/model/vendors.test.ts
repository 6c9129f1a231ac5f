import { describe, expect, test } from 'vitest';
import { requireModel } from '../../../lib/config/models.ts';
import { complete } from '../../../lib/model/client.ts';
import { testSettings } from '../../support/files.ts';
import { PNG } from '../../support/images.ts';
import { startVendor, VENDOR_KEYS, VENDORS } from '../../support/vendors/index.ts';

const TOOLS = [{ name: 'view', description: 'Shows a file.', parameters: { type: 'object' } }];
const viewing = (...paths) => ({ calls: paths.map((path) => ({ name: 'view', arguments: { path } })) });
const IMAGE = { type: 'image', blob: 'logo', mediaType: 'image/png', name: 'logo.png' };
const images = new Map([['logo', PNG.toString('base64')]]);

const serve = (vendor) =>
  startVendor(vendor, ({ prompt }) => (prompt.endsWith('Say it.') ? 'In prose.' : viewing('a', 'b')));

/** One conversation, whose next step any profile can take. */
function converse() {
  const prompt = { system: 'Be brief.', user: 'Look around.', tools: TOOLS, turns: [] };
  async function step(profile, result = 'Some lines.', remark = undefined) {
    const model = requireModel(testSettings(VENDOR_KEYS, { models: { it: profile } }), 'it');
    const reply = await complete({ model, prompt, images, wantsJson: false, taskId: 'task', step: 'code' });
    const calls = reply.calls.map((call) => ({ ...call, name: 'view', result }));
    prompt.turns.push({ text: reply.text, calls, native: reply.native, remark });
    return reply;
  }
  return { prompt, step };
}

test.for(Object.keys(VENDORS))(
  '%s goes on with what each other vendor has written, and hands back',
  async (name) => {
    const own = await serve(VENDORS[name]());
    for (const create of Object.values(VENDORS)) {
      const other = await serve(create());
      const { step } = converse();
      await step(other.profile, '', 'Say it.');
      await step(other.profile, '', 'Call a tool.');
      await step(other.profile);
      await step(own.profile);
      await step(own.profile);
      expect((await step(other.profile)).calls.map((call) => call.arguments)).toEqual([
        '{"path":"a"}',
        '{"path":"b"}',
      ]);
      expect(
        [...own.refused, ...other.refused].filter((message) => !message.includes('stream_options')),
      ).toEqual([]);
    }
  },
);

test.for(['openai', 'anthropic', 'openrouter', 'gemini'])(
  "another account at %s refuses the first one's reasoning once, and keeps its own",
  async (name) => {
    const { profile, refused, served } = await serve(VENDORS[name]());
    const { step } = converse();
    for (const apiKeyEnv of ['VENDOR_KEY', 'VENDOR_KEY', 'OTHER_KEY', 'OTHER_KEY', 'OTHER_KEY'])
      await step({ ...profile, apiKeyEnv });
    expect(refused).toHaveLength(1);
    expect(served.map(({ keptReasoning }) => keptReasoning)).toEqual([0, 1, 0, 1, 2]);
  },
);

test.for([
  ['anthropic', [0, 1, 0, 1]],
  ['openrouter', [0, 1, 0, 1]],
  ['openai', [0, 1, 2, 3]],
])(
  'after the opening has changed, %s gets back only the reasoning that is still valid',
  async ([name, kept]) => {
    const { profile, refused, served } = await serve(VENDORS[name]());
    const { step, prompt } = converse();
    for (const user of ['First.', 'First.', 'Second.', 'Second.']) {
      prompt.user = user;
      await step(profile);
    }
    expect(refused).toEqual([]);
    expect(served.map(({ keptReasoning }) => keptReasoning)).toEqual(kept);
  },
);

test.for([
  ['deepseek', /reasoning_content/],
  ['gemini', /thought_signature/],
  ['mistral', /Unexpected role/],
])('%s under an alias teaches its rule with one refusal', async ([name, rule]) => {
  const [alias, other] = [await serve(VENDORS[name]('our-model')), await serve(VENDORS.openai())];
  const { step } = converse();
  await step(other.profile, 'Some lines.', 'Go on.');
  await step(other.profile);
  for (let steps = 0; steps < 3; steps++) await step(alias.profile);
  expect(alias.refused.filter((message) => rule.test(message))).toHaveLength(1);
});

describe('an older Claude', () => {
  test.for([
    ['claude-haiku-4-5', 0],
    ['our-model', 1],
  ])('named %s thinks with a budget', async ([name, refusals]) => {
    const { profile, refused, served } = await serve(VENDORS.anthropic(name, { isOld: true }));
    const { step } = converse();
    await step({ ...profile, temperature: 0.2 });
    await step({ ...profile, temperature: 0.2 });
    expect(refused).toHaveLength(refusals);
    expect(served[1]).toMatchObject({
      keptReasoning: 1,
      body: { thinking: { type: 'enabled', budget_tokens: 8_192 } },
    });
  });

  test("takes over another model's calls without thinking, and thinks again after a remark", async () => {
    const [claude, other] = [
      await serve(VENDORS.anthropic('claude-haiku-4-5', { isOld: true })),
      await serve(VENDORS.openai()),
    ];
    const { step } = converse();
    await step(other.profile);
    await step(claude.profile, '', 'Say it.');
    await step(claude.profile, '', 'Go on.');
    await step(claude.profile);
    expect(claude.served.map(({ hasReasoned }) => hasReasoned)).toEqual([false, false, true]);
  });
});

test.for(Object.keys(VENDORS))('%s is shown an image, or told of it', async (name) => {
  const { profile, served } = await serve(VENDORS[name]());
  const { step, prompt } = converse();
  prompt.user = [{ type: 'text', text: 'See this.' }, IMAGE];
  await step(profile, [{ type: 'text', text: 'And this.' }, IMAGE]);
  const { warnings } = await step(profile);

  const isBlind = ['deepseek', 'ollama', 'vllm'].includes(name);
  const sent = JSON.stringify(served[1].body);
  expect(sent.split(isBlind ? 'logo.png, which you cannot be shown' : images.get('logo'))).toHaveLength(4);
  expect([...new Set(warnings)]).toEqual(
    isBlind ? [`${profile.model} was not shown the image logo.png: it cannot see images.`] : [],
  );
});

test("Claude's cache holds through a step with more blocks than it looks back", async () => {
  const { profile, served } = await startVendor(VENDORS.anthropic(), () => ({
    text: 'All.',
    ...viewing(...'abcdefghij'),
  }));
  const { step } = converse();
  for (let steps = 0; steps < 3; steps++) await step(profile, 'A line of code.\n'.repeat(200));
  expect(served[2].counts.read).toBe(served[1].counts.input);
});

test.for(Object.keys(VENDORS))(
  '%s takes calls that came from it with no ids, or from another with odd ones',
  async (name) => {
    const { profile, refused } = await serve(VENDORS[name]());
    const { step, prompt } = converse();
    await step(profile);
    for (const call of prompt.turns[0].calls) call.id = '';
    const calls = ['functions.view:0', 'functions.view:0', 'x'.repeat(500)].map((id) => ({
      id,
      name: 'view',
      arguments: '{}',
      result: 'Half of \ud83d',
    }));
    prompt.turns.push({ text: '', calls }, { text: '', calls });
    expect((await step(profile)).calls).toHaveLength(2);
    expect(refused.filter((message) => !message.includes('stream_options'))).toEqual([]);
  },
);
