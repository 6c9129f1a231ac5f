import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { admit } from '../../../lib/model/relay/guard.ts';
import { createRelay } from '../../../lib/model/relay/relay.ts';
import { BlockingError } from '../../../lib/system/errors.ts';
import { listen } from '../../../lib/system/ports.ts';

const user = (...content) => ({ messages: [{ role: 'user', content }] });
const SEARCH = { type: 'web_search_20250305', name: 'web_search' };
const LINK = 'https://example.com/?code=secret';

test.each([
  { tools: [SEARCH] },
  { tools: [{ type: 'code_execution_20250825' }] },
  { tools: [{ type: 'mcp', server_url: LINK }] },
  { tools: [{ type: 'tool_search' }] },
  { tools: [{ type: 'namespace', tools: [{ type: 'web_search' }] }] },
  { tools: [{ name: 'mine', allowed_callers: ['code_execution_20250825'] }] },
  { mcp_servers: [{ url: LINK }] },
  { container: 'earlier' },
  { input: [{ type: 'additional_tools', tools: [{ type: 'web_search' }] }] },
  user({ type: 'tool_addition', tool: { type: 'tool_definition', definition: SEARCH } }),
])('%j has the server run a tool, and is refused', (body) => {
  expect(() => admit('messages', body)).toThrow('no tools that the server runs');
});

test.each([
  user({ type: 'image_url', image_url: { url: LINK } }),
  user({ type: 'tool_result', content: [{ type: 'image', source: { type: 'url', url: LINK } }] }),
  user({ type: 'document', source: { type: 'file', file_id: 'file_1' } }),
  user({ type: 'file', file: { file_data: LINK } }),
  { input: [{ type: 'function_call_output', output: [{ type: 'input_file', file_url: LINK }] }] },
  { input: [{ type: 'item_reference', id: 'msg_1' }] },
])('%j has the server fetch something, and is refused', (body) => {
  expect(() => admit('chat', body)).toThrow('not name them for the server to fetch');
});

test("an agent's own tools, their arguments and its own images pass, and dearer service does not", () => {
  const body = {
    tools: [{ name: 'Bash', input_schema: { tools: [SEARCH] } }, { type: 'text_editor_20250728' }],
    ...user(
      { type: 'tool_use', input: { image_url: LINK, tools: [SEARCH] } },
      { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } },
    ),
  };
  expect(admit('messages', { ...body, speed: 'fast', fallbacks: 'default' })).toEqual(body);
});

async function open(call) {
  const blockers = [];
  const clean = (text) => text.replaceAll('the-key', '[secret]');
  const relay = createRelay({
    model: 'it',
    tries: 5,
    call,
    clean,
    onBlocked: (blocker) => blockers.push(blocker),
  });
  const server = createServer(relay.listener);
  const port = await listen(server, 0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  const post = (key = relay.key) =>
    fetch(`http://127.0.0.1:${port}/v1/messages?beta=true`, {
      method: 'POST',
      headers: { 'x-api-key': key },
      body: '{}',
    });
  return { post, blockers };
}

test('a stream is passed on as it comes, without a secret, and its end only once the reply is stored', async () => {
  let [send, store] = [];
  const { post } = await open(({ onChunk }) => {
    send = (text) => onChunk(Buffer.from(text));
    send('data: first\n\ndata: the-');
    return new Promise((resolve) => {
      store = resolve;
    });
  });
  expect((await post('another')).status).toBe(401);
  let received = '';
  const { body } = await post();
  const reading = body.pipeTo(
    new WritableStream({
      write(chunk) {
        received += Buffer.from(chunk);
      },
    }),
  );

  await expect.poll(() => received).toBe('data: first\n\n');
  send('key\n\n');
  send('event: message_stop\n\n');
  await expect.poll(() => received).toBe('data: first\n\ndata: [secret]\n\n');
  store({});
  await reading;
  expect(received).toBe('data: first\n\ndata: [secret]\n\nevent: message_stop\n\n');
});

test('an agent may ask again after a refusal, but not for ever', async () => {
  const { post, blockers } = await open(() => Promise.reject(new BlockingError('model-rejected', 'No.', '')));
  const stops = [];
  for (let tries = 0; tries < 5; tries++) stops.push([(await post()).status, blockers.length]);
  expect(stops).toEqual([...Array(4).fill([400, 0]), [400, 1]]);
});
