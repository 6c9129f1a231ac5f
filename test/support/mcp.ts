import { existsSync, readFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { ROOT } from '../../lib/system/installation.ts';
import { listen } from '../../lib/system/ports.ts';
import { scratchFolder } from './files.ts';

const REFERENCE = join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');

/** The calls among the messages that reached a server, each as its tool and its arguments. */
const callsIn = (messages) =>
  messages
    .filter(({ method }) => method === 'tools/call')
    .map(({ params }) => [params.name, params.arguments]);

/** A server on loopback that ends with the test. */
export async function serve(handle) {
  const server = createServer(handle);
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(server, { url: `http://127.0.0.1:${await listen(server, 0, '127.0.0.1')}/mcp` });
}

/** The reference server, behind `tee`, with the variable MCP_SECRET as its KEY. */
export function referenceOverStdio() {
  const log = join(scratchFolder({ log: '' }), 'log');
  const messages = () =>
    readFileSync(log, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const args = ['-c', 'tee -a "$0" | "$1" "$2" stdio', log, process.execPath, REFERENCE];
  return {
    config: { command: 'sh', args, env: { KEY: { env: 'MCP_SECRET' } } },
    messages,
    calls: () => callsIn(messages()),
  };
}

/** The same over HTTP, behind a proxy that asks for the secret. On a port it would listen on every interface. */
export async function referenceOverHttp(secret) {
  const socketPath = join(scratchFolder(), 's');
  const child = execa(process.execPath, [REFERENCE, 'streamableHttp'], {
    env: { PORT: socketPath, KEY: secret },
    extendEnv: false,
    reject: false,
  });
  onTestFinished(async () => void (child.kill('SIGKILL') && (await child)));
  await expect.poll(() => existsSync(socketPath)).toBe(true);

  const messages = [];
  const { url } = await serve(async (request, response) => {
    const { method, url: path, headers } = request;
    if (headers['x-key'] !== secret) return response.writeHead(401).end();
    const body = await text(request);
    if (body) messages.push(JSON.parse(body));
    forward({ socketPath, method, path, headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on('error', () => response.destroy()).pipe(response);
    })
      .on('error', () => response.destroy())
      .end(body);
  });
  return {
    config: { url, headers: { 'X-Key': { env: 'MCP_SECRET' } } },
    messages: () => messages,
    calls: () => callsIn(messages),
  };
}

/**
 * A server over HTTP that does as the test says. Each tool is its listing, with `run`, which gives a result
 * or writes the answer itself. `intercept` may answer any request first.
 */
export async function startStandIn(tools) {
  const standIn = { messages: [], session: 'first', intercept: () => false };
  const { url } = await serve(async (request, response) => {
    if (standIn.intercept(request, response)) return;
    if (request.method !== 'POST') return response.writeHead(405).end();
    const message = JSON.parse(await text(request));
    const { id, method, params } = message;
    if (method !== 'initialize' && request.headers['mcp-session-id'] !== standIn.session)
      return response.writeHead(404).end();
    standIn.messages.push(message);
    if (id === undefined) return response.writeHead(202).end();

    const answers = {
      initialize: () => ({
        protocolVersion: params.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'stand-in', version: '1' },
      }),
      'tools/list': () => ({
        tools: Object.entries(tools).map(([name, tool]) => ({
          name,
          inputSchema: { type: 'object' },
          ...tool,
        })),
      }),
      'tools/call': () => tools[params.name].run(params.arguments, response),
    };
    const result = await answers[method]();
    if (!result) return;
    response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': standIn.session });
    response.end(JSON.stringify({ jsonrpc: '2.0', id, ...(result.error ? result : { result }) }));
  });
  return Object.assign(standIn, {
    config: { url, readOnly: Object.keys(tools) },
    calls: () => callsIn(standIn.messages),
    count: (method) => standIn.messages.filter((message) => message.method === method).length,
  });
}

export const saying = (words) => ({ content: [{ type: 'text', text: words }] });
