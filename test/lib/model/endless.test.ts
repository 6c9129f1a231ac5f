import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '../../../examples/scripted-model.ts';
import { requireModel } from '../../../lib/config/models.ts';
import { attempt } from '../../../lib/model/client.ts';
import { testSettings } from '../../support/files.ts';

const MIB = 1024 * 1024;
const FILLER = 'x'.repeat(16 * 1024);
const SSE = 'text/event-stream';

const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const delta = (fields) => event({ choices: [{ delta: fields }] });

/** Asks a server that repeats itself until the client hangs up, which it must do before `mostMib`. */
async function askEndless({ status = 200, type = SSE, start = '', next, api = 'chat', mostMib = 32 }) {
  let sent = 0;
  let ending;
  function* body() {
    yield start;
    for (let index = 0; sent < mostMib * MIB; index++) {
      const piece = next(index);
      sent += piece.length;
      yield piece;
    }
  }
  const server = await startScriptedModel(() => (response) => {
    response.writeHead(status, { 'content-type': type });
    ending = pipeline(Readable.from(body()), response).then(
      () => 'read to the end',
      () => 'hung up',
    );
  });
  onTestFinished(server.stop);

  const outcome = await attempt(
    {
      model: requireModel(testSettings({}, { models: { endless: { baseUrl: server.url, api } } }), 'endless'),
      prompt: { system: '', user: 'Say something.' },
      taskId: 'task',
      step: 'plan',
    },
    new Set(),
  );
  expect(await ending).toBe('hung up');
  return outcome;
}

test.each([
  ['text', { next: () => delta({ content: FILLER }) }],
  ['reasoning details', { next: () => delta({ reasoning_details: [{ text: FILLER }] }) }],
  ['encrypted reasoning', { next: () => delta({ reasoning_details: [{ data: FILLER }] }) }],
  ['refusal', { next: () => delta({ refusal: FILLER }) }],
  ['tool calls', { next: (index) => delta({ tool_calls: [{ id: `${index}`, extra_content: FILLER }] }) }],
  [
    'tool arguments',
    { next: () => delta({ tool_calls: [{ id: 'a', function: { arguments: { text: FILLER } } }] }) },
  ],
  [
    'output items',
    {
      api: 'responses',
      next: () => event({ type: 'response.output_item.done', item: { type: 'reasoning', data: FILLER } }),
    },
  ],
  [
    'thinking',
    {
      api: 'messages',
      next: (index) =>
        event({
          type: 'content_block_start',
          index,
          content_block: { type: 'redacted_thinking', data: FILLER },
        }),
    },
  ],
  ['empty events', { next: () => event({ choices: [], padding: FILLER }), mostMib: 80 }],
])('a stream of endless %s is cut off, and little of it is kept', async (_name, answer) => {
  const { reply, failure } = await askEndless(answer);
  expect(failure).toBeUndefined();
  expect(reply.finishReason).toBe('length');
  expect(JSON.stringify(reply).length).toBeLessThan(3 * MIB);
});

test.each([
  ['JSON body', { type: 'application/json', start: '{"choices": "', next: () => FILLER }, 'more than 8 MiB'],
  ['line', { start: 'data: ', next: () => FILLER }, 'more than 8 MiB'],
  ['run of comments', { next: () => `: ${FILLER}\n\n` }, 'more than 8 MiB'],
  ['error body', { status: 503, start: 'Overloaded ', next: () => FILLER }, '503 Overloaded'],
])('an endless %s is a failure of the server', async (_name, answer, words) => {
  const { failure } = await askEndless(answer);
  expect(failure.blocked).toMatchObject({
    code: 'model-unavailable',
    reason: expect.stringContaining(words),
  });
});
