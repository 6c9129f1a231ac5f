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
import type { Egress, Sandbox } from '../sandbox.ts';
import { Authority } from './certificates.ts';
import { type Access, authorizationFor, isSameServer, Refused, requireAllowed } from './policy.ts';
import { Upstream } from './upstream.ts';

/** On a loopback of the sandbox's own, any port is free. */
const PORT_INSIDE = 18_080;
/** On Linux, `srt` has a loopback of its own too, and puts the proxy here. */
const PORT_INSIDE_SANDBOX_RUNTIME = 3128;
const MOST_NOTED = 20;

/** An HTTP proxy outside the sandbox, which is its one way to a network. */
export class Gateway {
  /** The hosts that commands asked for and did not get, each with the reason. */
  readonly failures = new Map<string, string>();
  /** What commands must trust. */
  readonly certificates: string[];
  readonly server = createServer({ requestTimeout: 0 }, (request, response) =>
    this.onRequest(request, response),
  );
  private readonly upstream: Upstream;
  private readonly authority: Authority | undefined;
  private readonly sockets = new Set<Socket>();
  /** The origin of each tunnel that ends here, so that a credential can be added. */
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
        this.answerInside(client, new URL(registry.url));
        return;
      }
      const server = this.track(await this.upstream.dial(target));
      client.write(established);
      await Promise.allSettled([pipeline(client, server), pipeline(server, client)]);
    } catch (error) {
      client.end(`HTTP/1.1 ${this.noteFailure(url, error)} Not reached\r\n\r\n`);
    }
  }

  private answerInside(tunnel: Socket, registry: URL): void {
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
      else response.writeHead(this.noteFailure(host, error)).end(`HULA's sandbox did not reach ${host}.\n`);
    }
  }

  private async forward(target: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { settings } = this.sandbox;
    const { method = 'GET' } = request;
    requireAllowed(settings, this.access, target);

    // The credential is lent for downloads. With it, repository code could otherwise publish a package.
    const authorization = ['GET', 'HEAD'].includes(method) && authorizationFor(settings, this.access, target);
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
    // A session that the credential opened would be as good as the credential.
    const { 'set-cookie': _cookie, connection: _connection, ...kept } = answer.headers;
    await pipeline(answer, response.writeHead(answer.statusCode ?? 502, kept));
  }

  /** Gives the status to answer with. */
  private noteFailure(host: string, error: unknown): number {
    const reason = error instanceof Refused ? 'not an allowed host' : messageOf(error);
    if (this.failures.size < MOST_NOTED) this.failures.set(host.replace(/:443$/, '').slice(0, 200), reason);
    return error instanceof Refused ? 403 : 502;
  }
}

/** Keeps a gateway open for one piece of work. */
export async function withEgress<T>(
  sandbox: Sandbox,
  gateway: Gateway,
  work: (egress: Egress) => Promise<T>,
): Promise<T> {
  // A socket's path must be short, which HULA's own folder may not be.
  const folder = await mkdtemp(join(tmpdir(), 'hula-gateway-'));
  try {
    if (sandbox.mode !== 'bubblewrap') {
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
