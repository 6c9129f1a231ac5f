import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createSecureContext, TLSSocket } from 'node:tls';
import { trustedCertificates } from '../../../config/network.ts';
import { messageOf } from '../../../system/errors.ts';
import { listen } from '../../../system/ports.ts';
import { type Egress, hasOwnRoot, type Sandbox } from '../sandbox.ts';
import { Authority } from './certificates.ts';
import { type Access, authorizationFor, Denied, isDownload, isSameServer, requireAllowed } from './policy.ts';
import { Upstream } from './upstream.ts';

/** The sandbox has its own network namespace, so any port is free. */
const PORT_INSIDE = 18_080;
/** On Linux, `srt` has a loopback of its own too, and puts the proxy here. */
const PORT_INSIDE_SANDBOX_RUNTIME = 3128;
const MAX_FAILURES = 20;

/** An HTTP proxy outside the sandbox, and the sandbox's only network access. */
export class Gateway {
  /** The hosts that could not be reached, with the reasons. */
  readonly failures = new Map<string, string>();
  /** The CA certificates that sandboxed commands must trust. */
  readonly certificates: string[];
  readonly server = createServer({ requestTimeout: 0 }, (request, response) =>
    this.onRequest(request, response),
  );
  private readonly upstream: Upstream;
  private readonly authority: Authority | undefined;
  private readonly sockets = new Set<Socket>();
  /** The origin of each intercepted tunnel, so that credentials can be added to its requests. */
  private readonly origins = new WeakMap<Socket, string>();

  constructor(
    private readonly sandbox: Sandbox,
    private readonly access: Access,
    /** Answers requests that are addressed to the gateway itself. */
    private readonly relay?: RequestListener,
  ) {
    const trusted = trustedCertificates(sandbox.settings);
    this.upstream = new Upstream(sandbox.settings, trusted);
    if (access.registries.some(({ url, tokenEnv }) => tokenEnv && url.startsWith('https:')))
      this.authority = new Authority();
    this.certificates = [...trusted, ...(this.authority ? [this.authority.certificate] : [])];

    this.server.on('connection', (socket) => this.track(socket));
    this.server.on('connect', (request, socket, head) => this.onConnect(request, socket as Socket, head));
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private track<T extends Socket>(socket: T): T {
    this.sockets.add(socket);
    return socket.on('error', () => socket.destroy()).once('close', () => this.sockets.delete(socket));
  }

  private async onConnect({ url = '' }: IncomingMessage, client: Socket, head: Buffer): Promise<void> {
    const established = 'HTTP/1.1 200 Connection established\r\n\r\n';
    try {
      const target = new URL(`https://${url}`);
      requireAllowed(this.sandbox.settings, this.access, target);
      const registry = this.access.registries.find(
        (entry) => entry.tokenEnv && isSameServer(new URL(entry.url), target),
      );
      client.unshift(head);

      if (registry) {
        client.write(established);
        this.intercept(client, new URL(registry.url));
        return;
      }
      const server = this.track(await this.upstream.dial(target));
      client.write(established);
      await Promise.allSettled([pipeline(client, server), pipeline(server, client)]);
    } catch (error) {
      client.end(`HTTP/1.1 ${this.recordFailure(url, error)} Not reached\r\n\r\n`);
    }
  }

  private intercept(tunnel: Socket, registry: URL): void {
    const identity = registry.protocol === 'https:' && this.authority?.issue(registry.hostname);
    const socket = identity
      ? new TLSSocket(tunnel, { isServer: true, secureContext: createSecureContext(identity) })
      : tunnel;
    this.origins.set(socket, registry.origin);
    this.server.emit('connection', socket);
  }

  private async onRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', socket } = request;
    const origin = this.origins.get(socket);
    if (!origin && url.startsWith('/') && this.relay) return this.relay(request, response);

    const address = url.startsWith('/') ? `${origin}${url}` : url;
    try {
      await this.forward(new URL(address), request, response);
    } catch (error) {
      const host = URL.canParse(address) ? new URL(address).host : 'an unreadable address';
      if (response.headersSent) response.destroy();
      else response.writeHead(this.recordFailure(host, error)).end(`HULA's sandbox did not reach ${host}.\n`);
    }
  }

  private async forward(target: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { settings } = this.sandbox;
    const { method = 'GET' } = request;
    requireAllowed(settings, this.access, target);

    // Add credentials only to downloads, or repository code could publish a package.
    const authorization = isDownload(method, target) && authorizationFor(settings, this.access, target);
    const headers = {
      ...request.headers,
      host: target.host,
      connection: 'close',
      ...(authorization && { authorization }),
    };
    const outgoing = await this.upstream.request(target, method, headers);
    response.once('close', () => outgoing.destroy());
    outgoing.on('error', () => {});

    const [answer] = (await once(request.pipe(outgoing), 'response')) as [IncomingMessage];
    // Drop cookies: a session cookie would grant the same access as the credential.
    const { 'set-cookie': _cookie, connection: _connection, ...kept } = answer.headers;
    await pipeline(answer, response.writeHead(answer.statusCode ?? 502, kept));
  }

  /** Returns the HTTP status to respond with. */
  private recordFailure(host: string, error: unknown): number {
    const reason = error instanceof Denied ? 'not an allowed host' : messageOf(error);
    if (this.failures.size < MAX_FAILURES) this.failures.set(host.replace(/:443$/, '').slice(0, 200), reason);
    return error instanceof Denied ? 403 : 502;
  }
}

/** Runs `work` with the gateway listening, and closes the gateway afterwards. */
export async function withEgress<T>(
  sandbox: Sandbox,
  gateway: Gateway,
  work: (egress: Egress) => Promise<T>,
): Promise<T> {
  // Unix socket paths have a length limit, which HULA_HOME might exceed.
  const folder = await mkdtemp(join(tmpdir(), 'hula-gateway-'));
  try {
    if (!hasOwnRoot(sandbox)) {
      const outerPort = await listen(gateway.server, 0, '127.0.0.1');
      const isBridged = sandbox.mode === 'sandbox-runtime' && process.platform === 'linux';
      return await work({ port: isBridged ? PORT_INSIDE_SANDBOX_RUNTIME : outerPort, outerPort });
    }

    const socket = join(folder, 'socket');
    await once(gateway.server.listen(socket), 'listening');
    return await work({ port: PORT_INSIDE, socket });
  } finally {
    gateway.close();
    await rm(folder, { recursive: true, force: true });
  }
}
