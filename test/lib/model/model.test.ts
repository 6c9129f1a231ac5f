import { randomUUID } from 'node:crypto';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { startScriptedModel } from '../../../examples/scripted-model.ts';
import { readCalls } from '../../../lib/agent/calls.ts';
import { SWE_AGENT_ROLE } from '../../../lib/agent/roles/code.ts';
import { requireModel } from '../../../lib/config/models.ts';
import { callModel } from '../../../lib/model/call.ts';
import { PromptTooLong } from '../../../lib/model/errors.ts';
import { UnusableReply } from '../../../lib/prompts/replies.ts';
import { openStore } from '../../../lib/store/store.ts';
import { TransientError } from '../../../lib/system/errors.ts';
import { createTask } from '../../../lib/tasks/start.ts';
import { testSettings } from '../../support/files.ts';
import { httpError, neverAnswer } from '../../support/greeter.ts';

const cleanUps = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

async function serve(answers, profile = {}, budget = {}) {
  const requests = [];
  const server = await startScriptedModel(
    (request) => answers[Math.min(requests.push(request), answers.length) - 1],
  );
  const name = randomUUID();
  const settings = testSettings(
    { OPENAI_API_KEY: 'default-key', KEY: 'own-key' },
    { models: { [name]: { baseUrl: server.url, ...profile } } },
  );
  const store = await openStore(settings);
  cleanUps.push(server.stop, () => store.close());

  const request = { repo: '/repo', issue: { title: 'Title', description: '' }, budget };
  const { task } = await createTask(store, settings, request, { requester: 'admin', isVerified: true });
  const call = (key = randomUUID(), signal = undefined, conversation = {}) =>
    callModel(store, {
      key,
      signal,
      taskId: task.id,
      step: 'plan',
      wantsJson: true,
      model: requireModel(settings, name),
      budget: task.progress.budget,
      prompt: { system: 'Be brief.', user: 'Say something. '.repeat(20), ...conversation },
    });
  return {
    server,
    requests,
    call,
    task,
    fail: () =>
      call().then(
        () => expect.unreachable(),
        (error) => error,
      ),
    usage: () => store.ledger.usageOf(task.id),
  };
}

const raw =
  (type, body, status = 200) =>
  (response) =>
    response.writeHead(status, { 'content-type': type }).end(body);
const stream = (...chunks) =>
  raw('text/event-stream', chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join(''));
const delta = (content, finish_reason = null) => ({ choices: [{ delta: { content }, finish_reason }] });

describe('a request', () => {
  test('streams, sends little, and says which task and step it is for', async () => {
    const { call, requests, task } = await serve(['long reply '.repeat(100)]);
    expect((await call()).reply.text).toBe('long reply '.repeat(100));
    expect(Object.keys(requests[0].body).sort()).toEqual(['messages', 'model', 'stream', 'stream_options']);
    expect(requests[0]).toMatchObject({ step: 'plan', taskId: task.id });
  });

  test('carries the default key to no other server', async () => {
    const [without, withOwn] = [await serve(['ok']), await serve(['ok'], { apiKeyEnv: 'KEY' })];
    await Promise.all([without.call(), withOwn.call()]);
    expect(without.requests[0].headers).not.toHaveProperty('authorization');
    expect(withOwn.requests[0].headers.authorization).toBe('Bearer own-key');
  });

  test.each([
    ['temperature', { param: 'temperature', message: 'Only the default (1) value is supported.' }, {}],
    ['response_format', { message: "'response_format' is not supported" }, {}],
    ['stream_options', { message: 'Unknown field: stream_options' }, { stream: true }],
    ['stream', { param: 'stream', message: 'Your organization must be verified.' }, {}],
    [
      'max_tokens',
      { message: "Use 'max_completion_tokens' instead of 'max_tokens'." },
      { max_completion_tokens: 500 },
    ],
  ])('adapts once when %s is refused', async (parameter, error, instead) => {
    const { call, requests } = await serve([httpError(400, error), 'ok'], {
      temperature: 0,
      jsonMode: true,
      maxOutputTokens: 500,
    });
    expect((await call()).reply.text).toBe('ok');
    await call();

    expect(requests.map(({ body }) => parameter in body)).toEqual([true, false, false]);
    expect(requests[2].body).toMatchObject(instead);
  });

  test('a refusal that goes on after the parameter has gone blocks', async () => {
    const { fail, requests } = await serve([httpError(400, { message: 'temperature is wrong' })], {
      temperature: 0,
    });
    expect((await fail()).blocked.code).toBe('model-rejected');
    expect(requests).toHaveLength(2);
  });

  test('is made once for each key', async () => {
    const { call, requests } = await serve(['first', 'second']);
    const texts = [await call('a'), await call('a'), await call('b')].map(({ reply }) => reply.text);
    expect(texts).toEqual(['first', 'first', 'second']);
    expect(requests).toHaveLength(2);
  });

  test('that is interrupted stores no reply, and still counts', async () => {
    const { call, requests, usage } = await serve([neverAnswer, 'ok']);
    const interruption = new AbortController();
    const pending = call('a', interruption.signal);
    await expect.poll(() => requests).toHaveLength(1);
    interruption.abort();

    await expect(pending).rejects.toThrow();
    expect((await usage()).tokens).toBeGreaterThan(50);
    expect((await call('a')).reply.text).toBe('ok');
  });
});

test.each([
  [
    'ignores `stream`',
    raw(
      'application/json',
      JSON.stringify({ choices: [{ message: { content: 'ok' }, finish_reason: 'stop' }] }),
    ),
  ],
  [
    'sends empty chunks and no usage',
    stream({ choices: [] }, { choices: [{ delta: { reasoning: 'hm' } }] }, delta('ok', 'stop')),
  ],
  ['sends content in parts', stream(delta([{ type: 'text', text: 'ok' }], 'stop'))],
])('a server that %s is understood, and its tokens are estimated', async (_name, answer) => {
  const { call, usage } = await serve([answer]);
  expect((await call()).reply.text).toBe('ok');
  expect((await usage()).tokens).toBeGreaterThan(50);
});

describe('failures', () => {
  const broken = (response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(`data: ${JSON.stringify(delta('half'))}\n\n`, () => response.destroy());
  };

  test.each([
    ['a 503', httpError(503, { message: 'Overloaded' }), 'Overloaded'],
    [
      'an error inside a 200',
      raw('application/json', '{"error":{"message":"Provider fell over","code":502}}'),
      'Provider fell over',
    ],
    [
      'an error inside a stream',
      stream(delta('half'), { error: { message: 'Upstream died' } }),
      'Upstream died',
    ],
    ['a stream that just ends', stream(delta('half')), 'ended before'],
    ['a broken connection', broken, 'failed'],
    ['a rate limit', httpError(429, { code: 'rate_limit_exceeded', message: 'Slow down' }), 'Slow down'],
  ])('%s is transient', async (_name, answer, words) => {
    const failure = await (await serve([answer])).fail();
    expect(failure).toBeInstanceOf(TransientError);
    expect(failure.message).toContain(words);
  });

  test('a server that is down, or silent for too long, is transient', async () => {
    const down = await serve([]);
    await down.server.stop();
    expect((await down.fail()).message).toContain('ECONNREFUSED');
    expect(await (await serve([neverAnswer], { timeout: '100ms' })).fail()).toBeInstanceOf(TransientError);
  });

  test('a rate limit says how long to wait, and the SDK does not retry behind our back', async () => {
    const { fail, requests } = await serve([
      httpError(429, { message: 'Slow down' }, { 'retry-after': '7' }),
    ]);
    expect((await fail()).retryAfterMs).toBe(7_000);
    expect(requests).toHaveLength(1);
  });

  test.each([
    ['model-quota', httpError(429, { type: 'insufficient_quota', message: 'Pay up' }), 'Pay up'],
    ['model-quota', httpError(429, { code: 'project_spend_limit_exceeded', message: 'Limit' }), 'Limit'],
    ['model-quota', stream({ error: { code: 402, message: 'No credit' } }), 'No credit'],
    ['model-auth', httpError(401, { message: 'Bad key' }), 'Bad key'],
    ['model-not-found', raw('application/json', '{"detail":"No such model"}', 404), 'No such model'],
    ['model-not-found', raw('text/html', '<html>Welcome</html>'), 'web page'],
    [
      'model-rejected',
      raw('application/json', '[{"error":{"message":"Wrapped in a list"}}]', 400),
      'Wrapped in a list',
    ],
  ])("%s blocks with the server's words", async (code, answer, words) => {
    const failure = await (await serve([answer])).fail();
    expect(failure).not.toBeInstanceOf(TransientError);
    expect(failure.blocked).toMatchObject({ code, reason: expect.stringContaining(words) });
  });

  test.each([
    [
      { code: 'context_length_exceeded', message: "This model's maximum context length is 8192 tokens." },
      8192,
    ],
    [{ type: 'exceed_context_size_error', message: 'Too big', n_ctx: 4096 }, 4096],
    [{ message: 'prompt is too long: 210000 tokens > 200000 maximum' }, 200000],
    [{ message: 'The input token count (9000) exceeds the maximum number of tokens allowed (8000).' }, 8000],
    [{ message: 'Your input exceeds the context window of this model.' }, undefined],
  ])('%j means that the prompt is too long', async (error, window) => {
    const failure = await (await serve([httpError(400, error)])).fail();
    expect(failure).toBeInstanceOf(PromptTooLong);
    expect(failure.window).toBe(window);
  });
});

describe('the budget', () => {
  test('counts failed tries and what they streamed, and stops the next call before it is sent', async () => {
    const { fail, requests, usage } = await serve([stream(delta('x'.repeat(700)))], {}, { calls: 2 });
    await fail();
    await fail();
    expect((await fail()).blocked).toMatchObject({
      code: 'budget',
      reason: expect.stringContaining('calls: 2 used of 2'),
    });
    expect(requests).toHaveLength(2);
    expect((await usage()).tokens).toBeGreaterThan(400);
  });

  test('prices cached input apart, and blocks on money', async () => {
    const usageChunk = {
      usage: { prompt_tokens: 1e6, completion_tokens: 1e5, prompt_tokens_details: { cached_tokens: 5e5 } },
    };
    const price = { input: 2, cachedInput: 1, output: 10 };
    const { call, fail, usage } = await serve(
      [stream(delta('ok', 'stop'), usageChunk)],
      { price },
      { cost: 2 },
    );
    await call();
    expect(await usage()).toMatchObject({ cost: 2.5, tokens: 1.1e6 });
    expect((await fail()).message).toContain('cost: 2.5 used of 2');
  });

  test('refuses a prompt that is larger than the tokens left', async () => {
    const { fail, requests } = await serve(['ok'], {}, { tokens: 10 });
    expect((await fail()).blocked.code).toBe('budget');
    expect(requests).toHaveLength(0);
  });
});

test('a stream is whole once it has a finish reason or [DONE], whatever it says of usage', async () => {
  const cut = await serve([stream({ ...delta('half'), usage: { prompt_tokens: 80, completion_tokens: 1 } })]);
  expect((await cut.fail()).message).toContain('the stream ended before the reply did');

  const whole = await serve([
    raw('text/event-stream', `data: ${JSON.stringify(delta('all'))}\n\ndata: [DONE]\n\n`),
  ]);
  expect((await whole.call()).reply.text).toBe('all');
});

describe('tools', () => {
  const TOOLS = [{ name: 'view', description: 'Shows a file.', parameters: { type: 'object' } }];
  const callsIn = (...tool_calls) => ({ choices: [{ delta: { tool_calls } }] });

  test('calls that come with no index stay apart, and their signatures go back to the same model alone', async () => {
    const signed = {
      id: 'a',
      function: { name: 'view', arguments: '{"path":' },
      extra_content: { google: 'signed' },
    };
    const answer = stream(
      callsIn(signed),
      callsIn({ function: { arguments: '"x"}' } }),
      callsIn({ id: 'b', function: { name: 'view', arguments: { path: 'y' } } }),
      delta('', 'stop'),
    );
    const { call, requests } = await serve([answer, 'ok']);
    const { calls, native } = (await call(undefined, undefined, { tools: TOOLS })).reply;
    expect(calls.map((made) => made.arguments)).toEqual(['{"path":"x"}', '{"path":"y"}']);

    for (const source of [native.source, 'another model']) {
      await call(undefined, undefined, {
        tools: TOOLS,
        turns: [
          { text: '', calls: calls.map((made) => ({ ...made, result: '' })), native: { ...native, source } },
        ],
      });
    }
    const signatures = requests
      .slice(1)
      .map(({ body }) => body.messages[2].tool_calls.map((made) => made.extra_content?.google));
    expect(signatures).toEqual([
      ['signed', undefined],
      [undefined, undefined],
    ]);
  });

  test('a gateway that refuses them on Chat Completions gets the Responses API', async () => {
    const refusal = httpError(400, {
      param: 'reasoning_effort',
      message: 'Function tools are not supported here. Use /v1/responses.',
    });
    const { call, requests } = await serve([refusal, { calls: [{ name: 'view', arguments: {} }] }]);
    expect((await call(undefined, undefined, { tools: TOOLS })).reply.calls).toMatchObject([
      { name: 'view', arguments: '{}' },
    ]);
    expect(requests[1].body).toMatchObject({
      input: { length: 2 },
      tools: [{ type: 'function', name: 'view' }],
    });
  });

  test("OpenAI's own server gets the Responses API, and others do not", () => {
    const apiOf = (env) => requireModel(testSettings({ OPENAI_API_KEY: 'key', ...env }), null).api;
    expect([apiOf({}), apiOf({ OPENAI_BASE_URL: 'http://127.0.0.1:8080/v1' })]).toEqual([
      'responses',
      'chat',
    ]);
  });

  test.each([
    [
      'fails',
      stream({
        type: 'response.failed',
        response: { status: 'failed', error: { code: 'insufficient_quota', message: 'No.' } },
      }),
      'model-quota',
    ],
    ['ends early', stream({ type: 'response.output_text.delta', delta: 'Half' }), 'model-unavailable'],
  ])('a response that %s is not used', async (_name, answer, code) => {
    expect((await (await serve([answer], { api: 'responses' })).fail()).blocked.code).toBe(code);
  });

  test('a response that is cut off says so', async () => {
    const { call } = await serve([{ text: 'Half', finishReason: 'length' }], { api: 'responses' });
    expect((await call()).reply).toMatchObject({
      text: 'Half',
      finishReason: 'length',
      usage: { output: 1 },
    });
  });
});

describe('reasoning', () => {
  const TOOLS = { tools: [{ name: 'view', description: 'Shows a file.', parameters: { type: 'object' } }] };
  const effortIn = ({ body }) =>
    body.reasoning_effort ?? body.reasoning?.effort ?? body.output_config?.effort;

  test.each([
    [{ model: 'gpt-5.4' }, 'medium'],
    [{ model: 'openai/o3' }, 'medium'],
    [{ model: 'gpt-4.1' }, undefined],
    [{ model: 'gpt-35-turbo' }, undefined],
    [{ api: 'responses' }, 'medium'],
    [{ api: 'messages' }, 'medium'],
    [{ api: 'messages', reasoningEffort: 'minimal' }, 'low'],
    [{ reasoningEffort: 'high' }, 'high'],
  ])('of %j is asked for at %s', async (profile, effort) => {
    const { call, requests } = await serve(['ok'], profile);
    expect((await call()).reply.text).toBe('ok');
    expect(effortIn(requests[0])).toBe(effort);
  });

  test.each([
    [{ model: 'gpt-5.4' }, { param: 'reasoning_effort', message: 'Unrecognized argument.' }, []],
    [{ api: 'responses' }, { param: 'reasoning.effort', message: 'Not supported with this model.' }, []],
    [
      { reasoningEffort: 'high' },
      { message: '"llama3" does not support thinking' },
      [expect.stringContaining('effort high')],
    ],
  ])('of %j is left out once it is refused, in the same API', async (profile, error, warnings) => {
    const { call, requests } = await serve([httpError(400, error), 'ok'], profile);
    expect((await call(undefined, undefined, TOOLS)).reply.warnings).toEqual(warnings);
    await call();
    expect(requests.map((request) => !!effortIn(request))).toEqual([true, false, false]);
    expect(new Set(requests.map(({ path }) => path)).size).toBe(1);
  });

  test('gives way to tools where a gateway points to a Responses API that it lacks', async () => {
    const refusal = httpError(400, {
      param: 'reasoning_effort',
      message: 'Please use /v1/responses instead.',
    });
    const { call, requests } = await serve([refusal, httpError(404, { message: 'No.' }), 'ok'], {
      model: 'gpt-5.4',
    });
    expect((await call(undefined, undefined, TOOLS)).reply.warnings).toHaveLength(1);
    expect(requests.map((request) => [request.path, effortIn(request)])).toEqual([
      ['/v1/chat/completions', 'medium'],
      ['/v1/responses', 'medium'],
      ['/v1/chat/completions', undefined],
    ]);
  });
});

test.each(['chat', 'responses', 'messages'])(
  'headers and extraBody are sent on %s, and no key that was not named',
  async (api) => {
    vi.stubEnv('ANTHROPIC_API_KEY', 'inherited');
    vi.stubEnv('ANTHROPIC_AUTH_TOKEN', 'inherited');
    vi.stubEnv('ANTHROPIC_CUSTOM_HEADERS', 'X-Gate: inherited');
    cleanUps.push(vi.unstubAllEnvs);
    const headers = { 'X-Team': 'shop', 'api-key': { env: 'KEY' } };
    const extraBody = { provider: { sort: 'price' }, temperature: null };
    const { call, requests } = await serve(['ok'], { api, headers, extraBody, temperature: 0 });
    await call();
    expect(requests[0]).toMatchObject({
      headers: { 'x-team': 'shop', 'api-key': 'own-key' },
      body: { provider: { sort: 'price' } },
    });
    expect(requests[0].body).not.toHaveProperty('temperature');
    expect(JSON.stringify(requests[0].headers)).not.toMatch(/inherited|default-key|authorization|x-api-key/);
  },
);

test('a parameter of extraBody that is refused is not dropped behind the back of whoever set it', async () => {
  const { fail, requests } = await serve([httpError(400, { param: 'temperature', message: 'No.' })], {
    extraBody: { temperature: 0 },
  });
  expect((await fail()).blocked.code).toBe('model-rejected');
  expect(requests).toHaveLength(1);
});

describe("vendors' own words", () => {
  const QUOTA = 'You exceeded your current quota, please check your plan and billing details.';
  const failed = (error) => stream({ type: 'response.failed', response: { status: 'failed', error } });

  test.each([
    ['chat', httpError(429, { message: QUOTA, details: [{ retryDelay: '34s' }] }), 34_000],
    ['chat', httpError(429, { message: `${QUOTA} Please retry in 2.5s.` }), 2_500],
    ['chat', httpError(429, { message: 'Too many tokens, please wait before trying again.' }), undefined],
    ['responses', failed({ code: 'rate_limit_exceeded', message: 'Please try again in 1m2.5s.' }), 62_500],
    [
      'responses',
      stream({ type: 'error', error: { type: 'too_many_requests', message: 'Retry after 9 seconds.' } }),
      9_000,
    ],
    [
      'messages',
      stream({ type: 'error', error: { type: 'rate_limit_error', message: 'Slow down.' } }),
      undefined,
    ],
  ])('a rate limit on %s is waited out, and costs nothing: %#', async (api, answer, wait) => {
    const { fail, usage } = await serve([answer], { api });
    const failure = await fail();
    expect(failure).toBeInstanceOf(TransientError);
    expect([failure.retryAfterMs, (await usage()).tokens]).toEqual([wait, 0]);
    expect(failure.blocked.advice).toContain('rate limit');
  });

  test.each([
    [
      'chat',
      httpError(429, { message: QUOTA, details: [{ quotaId: 'RequestsPerDay' }, { retryDelay: '34s' }] }),
      'model-quota',
      'Add credit',
    ],
    ['responses', failed({ code: 'invalid_prompt', message: 'Flagged.' }), 'model-rejected', 'Reword'],
    ['messages', httpError(400, { message: 'Your credit balance is too low.' }), 'model-quota', 'Add credit'],
    [
      'messages',
      httpError(529, { type: 'overloaded_error', message: 'Overloaded' }),
      'model-unavailable',
      'baseUrl',
    ],
    ['messages', stream({ type: 'message_start', message: { content: [] } }), 'model-unavailable', 'baseUrl'],
    ['chat', httpError(400, { message: 'Failed to parse JSON body' }), 'model-rejected', 'settings'],
    [
      'chat',
      httpError(401, { message: 'No key.' }),
      'model-auth',
      'No key was sent. Name its variable as apiKeyEnv',
    ],
  ])('a failure on %s is sorted: %#', async (api, answer, code, advice) => {
    expect((await (await serve([answer], { api })).fail()).blocked).toMatchObject({
      code,
      advice: expect.stringContaining(advice),
    });
  });

  test.each([
    [400, 'Input is too long for requested model.', undefined],
    [400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens.", 131072],
    [400, 'Your request exceeded model token limit: 262144', 262144],
    [400, 'prompt token count of 184573 exceeds the limit of 128000', 128000],
    [429, 'Request too large for gpt-5.4 on tokens per min (TPM): Limit 30000, Requested 45000.', 30000],
  ])('%i %s means that the prompt is too long', async (status, message, window) => {
    const failure = await (await serve([httpError(status, { message })])).fail();
    expect(failure).toBeInstanceOf(PromptTooLong);
    expect(failure.window).toBe(window);
  });

  test("the provider's cause is shown and acted on, where OpenRouter wraps it", async () => {
    const wrapped = (message) =>
      httpError(400, { message: 'Provider returned error', metadata: { raw: JSON.stringify({ message }) } });
    const { fail, requests } = await serve(
      [wrapped('`temperature` is deprecated.'), wrapped('The true cause.')],
      { temperature: 0 },
    );
    expect((await fail()).message).toContain('The true cause.');
    expect(requests.map(({ body }) => body.temperature)).toEqual([0, undefined]);
  });

  test.each([
    httpError(500, { message: "error parsing tool call: raw='{', err=unexpected end of JSON input" }),
    stream({ ...delta(''), system_fingerprint: 'fp_ollama' }),
  ])("a call that Ollama cannot parse is the model's mistake, not an outage: %#", async (answer) => {
    const { reply } = await (await serve([answer])).call();
    expect(readCalls(reply, SWE_AGENT_ROLE)).toBeInstanceOf(UnusableReply);
    expect(readCalls(reply, SWE_AGENT_ROLE).message).toContain('the server could not parse it');
  });

  test("Gemini's thinking and a write to the cache are paid for", async () => {
    const counts = {
      prompt_tokens: 1e6,
      completion_tokens: 1e5,
      total_tokens: 1.3e6,
      prompt_tokens_details: { cache_write_tokens: 4e5 },
    };
    const { call, usage } = await serve([stream(delta('ok', 'stop'), { usage: counts })], {
      price: { input: 1, cacheWrite: 2, output: 10 },
    });
    await call();
    expect(await usage()).toMatchObject({ tokens: 1.3e6, cost: 4.4 });
  });
});

test.each([
  [
    { content: [{ type: 'tool_use', id: 'a', name: 'view', input: { path: 'x' } }], stop_reason: 'tool_use' },
    { calls: [{ arguments: '{"path":"x"}' }], finishReason: 'stop' },
  ],
  [
    { content: [{ type: 'text', text: 'Half' }], stop_reason: 'max_tokens' },
    { text: 'Half', finishReason: 'length' },
  ],
  [{ content: [], stop_reason: 'refusal' }, { finishReason: 'content_filter' }],
])('a whole message %j is read', async (message, reply) => {
  const { call } = await serve([raw('application/json', JSON.stringify(message))], { api: 'messages' });
  expect((await call()).reply).toMatchObject(reply);
});

test('a model that allows shorter replies than the default is asked for those', async () => {
  const refusal = httpError(400, { message: 'max_tokens: 32000 > 8192, which is the maximum allowed' });
  const { call, requests } = await serve([refusal, 'ok'], { api: 'messages' });
  await call();
  expect(requests.map(({ body }) => body.max_tokens)).toEqual([32_000, 8_192]);
});
