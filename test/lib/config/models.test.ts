import { describe, expect, test } from 'vitest';
import { findModel, hasPrices, requireModel } from '../../../lib/config/models.ts';
import { inheritedWithoutSecrets, redact } from '../../../lib/config/secrets.ts';
import { chargeFor } from '../../../lib/model/budget.ts';
import { testSettings } from '../../support/files.ts';

const [OPENAI, ANTHROPIC] = [{ OPENAI_API_KEY: 'openai-key' }, { ANTHROPIC_API_KEY: 'anthropic-key' }];
const LOCAL = 'http://127.0.0.1:8080/v1';
const withProfile = (profile, env = {}) => testSettings(env, { models: { it: profile } });
const profiled = (profile, env) => requireModel(withProfile(profile, env), 'it');

describe('the server', () => {
  const where = ({ baseUrl, api, apiKey }) => [new URL(baseUrl).hostname, api, apiKey];
  const AT_ANTHROPIC = ['api.anthropic.com', 'messages', 'anthropic-key'];

  test.each([
    [ANTHROPIC, null, AT_ANTHROPIC],
    [{ ...ANTHROPIC, ANTHROPIC_BASE_URL: LOCAL }, null, AT_ANTHROPIC],
    [{ ...ANTHROPIC, ...OPENAI }, null, ['api.openai.com', 'responses', 'openai-key']],
    [{ ...ANTHROPIC, ...OPENAI }, 'claude-opus-5', AT_ANTHROPIC],
    [{ ...ANTHROPIC, OPENAI_BASE_URL: LOCAL }, null, ['127.0.0.1', 'chat', undefined]],
    [{ ...ANTHROPIC, OPENAI_BASE_URL: LOCAL }, 'claude-opus-5', ['127.0.0.1', 'chat', undefined]],
    [
      { ...OPENAI, OPENAI_BASE_URL: 'https://api.anthropic.com/v1/' },
      'claude-opus-5',
      ['api.anthropic.com', 'messages', 'openai-key'],
    ],
    [
      { ...OPENAI, OPENAI_BASE_URL: 'https://team.openai.azure.com/openai/v1' },
      null,
      ['team.openai.azure.com', 'responses', 'openai-key'],
    ],
  ])('with %j, of the model %s', (env, name, expected) => {
    expect(where(requireModel(testSettings(env), name))).toEqual(expected);
  });

  test.each([
    [{ baseUrl: LOCAL, api: 'messages' }, undefined],
    [{ baseUrl: 'https://api.anthropic.com.example.com', model: 'claude-opus-5' }, undefined],
    [{ baseUrl: 'http://api.anthropic.com' }, undefined],
    [{ baseUrl: 'https://api.anthropic.com/v1' }, 'anthropic-key'],
    [{ api: 'messages' }, 'anthropic-key'],
  ])('of %j gets the key %s', (profile, key) => {
    expect(profiled(profile, { ...OPENAI, ...ANTHROPIC }).apiKey).toBe(key);
  });

  test('is not Anthropic for a name that is not Claude, nor by default beside a profile of another server', () => {
    expect(findModel(testSettings(ANTHROPIC), 'lcoal')).toBeUndefined();
    expect(findModel(withProfile({ baseUrl: LOCAL }, ANTHROPIC), null)).toBeUndefined();
    expect(() => findModel(testSettings(OPENAI), 'claude-opus-5')).toThrow('has no key');
  });
});

test.each([
  [
    { baseUrl: 'https://team.openai.azure.com/openai/deployments/it?api-version=1' },
    /baseUrl: .*\/openai\/v1/,
  ],
  [{ baseUrl: `${LOCAL}/chat/completions` }, /baseUrl: must end before/],
  [{ headers: { 'api-key': 'abc' } }, /api-key: is a secret/],
  [{ headers: { 'X-Team': 'a\nb' } }, /X-Team: must be one line/],
  [{ headers: { 'X-Team': { evn: 'TEAM' } } }, /X-Team: .*{ env: /],
  [{ headers: { 'X-Team': '$TEAM' } }, /X-Team: is sent as it is written/],
  [{ headers: { 'X Team': 'a' } }, /is not a header's name/],
  [{ extraBody: { messages: [] } }, /extraBody.messages: is set by HULA/],
  [{ reasoningEffort: 'lots' }, /reasoningEffort: .*medium/],
  [{ steps: { test: 'quick' } }, /steps/],
])('the profile %j is refused', (profile, words) => {
  expect(() => withProfile(profile)).toThrow(words);
});

test("a header's variable is a secret", () => {
  const profile = { baseUrl: LOCAL, headers: { Authorization: { env: 'GATE' }, 'X-Team': 7 } };
  const settings = withProfile(profile, { GATE: 'Bearer gateway-secret', ...ANTHROPIC });
  expect(requireModel(settings, 'it').headers).toEqual({
    Authorization: 'Bearer gateway-secret',
    'X-Team': '7',
  });
  expect(redact('gateway-secret anthropic-key', settings)).toBe('[secret] [secret]');
  expect(JSON.stringify(inheritedWithoutSecrets(settings))).not.toMatch(/gateway-secret|anthropic-key/);
  expect(() => profiled(profile)).toThrow('no value for its header Authorization');
});

describe('windows and prices', () => {
  const usage = { input: 100_000, cachedInput: 50_000, cacheWrite: 20_000, output: 10_000 };
  const figures = (model) => [model.contextTokens, chargeFor(model, usage).cost];
  const claude = { model: 'claude-haiku-4-5' };

  test('of a known model need no setting, and a profile overrides them', () => {
    expect(figures(profiled(claude, ANTHROPIC))).toEqual([
      200_000,
      expect.closeTo(0.03 + 0.005 + 0.025 + 0.05, 9),
    ]);
    const price = { input: 2, cachedInput: 1, cacheWrite: 3, output: 10 };
    expect(figures(profiled({ ...claude, price, contextTokens: 50_000 }, ANTHROPIC))).toEqual([50_000, 0.27]);
  });

  test('are known for both default models', () => {
    for (const env of [OPENAI, ANTHROPIC]) {
      const [window, cost] = figures(requireModel(testSettings(env), null));
      expect(window).toBeGreaterThan(128_000);
      expect(cost).toBeGreaterThan(0);
    }
  });

  test.each([LOCAL, 'https://api.anthropic.com.example.com', 'https://example.com/api.anthropic.com'])(
    'do not apply at %s',
    (baseUrl) => {
      expect(figures(profiled({ ...claude, baseUrl }))).toEqual([128_000, null]);
    },
  );

  test("are there for a profile only if each step's model has them", () => {
    expect(hasPrices(withProfile(claude, ANTHROPIC), 'it')).toBe(true);
    expect(hasPrices(withProfile({ ...claude, steps: { plan: 'claude-unheard-of' } }, ANTHROPIC), 'it')).toBe(
      false,
    );
  });
});

test("a repair goes to the code's model, unless it has its own", () => {
  const modelsOf = (steps) =>
    ['files', 'plan', 'code', 'repair'].map(
      (step) => requireModel(withProfile({ model: 'own', steps }, OPENAI), 'it', step).model,
    );
  expect(modelsOf({ files: 'a', code: 'b' })).toEqual(['a', 'own', 'b', 'b']);
  expect(modelsOf({ repair: 'c' })).toEqual(['own', 'own', 'own', 'c']);
});
