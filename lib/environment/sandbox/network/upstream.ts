import { once } from 'node:events';
import { type ClientRequest, request as httpRequest, type OutgoingHttpHeaders } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectSecurely, createSecureContext, type SecureContext } from 'node:tls';
import { portOf, proxyFor } from '../../../config/network.ts';
import type { Settings } from '../../../config/settings.ts';
import { resolveAllowed } from './policy.ts';

/** The gateway's outbound connections: direct, or through the corporate proxy. */
export class Upstream {
  private trust: SecureContext | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly certificates: string[],
  ) {}

  /** A plain connection to the server. */
  async dial(target: URL): Promise<Socket> {
    const proxy = proxyFor(this.settings, target);
    if (!proxy) return openSocket(await resolveAllowed(this.settings, target), portOf(target));

    const path = `${target.hostname}:${portOf(target)}`;
    const tunnel = await this.viaProxy(proxy, 'CONNECT', path, { host: path });
    const [response, socket, head] = await once(tunnel.end(), 'connect');
    if (response.statusCode !== 200) {
      socket.destroy();
      throw new Error(`the proxy ${proxy.host} answered ${response.statusCode}`);
    }
    socket.unshift(head);
    return socket;
  }

  async request(target: URL, method: string, headers: OutgoingHttpHeaders): Promise<ClientRequest> {
    const proxy = proxyFor(this.settings, target);
    if (proxy && target.protocol === 'http:') return this.viaProxy(proxy, method, target.href, headers);

    const socket = this.withTls(await this.dial(target), target);
    return httpRequest({
      method,
      path: target.pathname + target.search,
      headers,
      createConnection: () => socket,
    });
  }

  private async viaProxy(
    proxy: URL,
    method: string,
    path: string,
    headers: OutgoingHttpHeaders,
  ): Promise<ClientRequest> {
    const socket = this.withTls(await openSocket(proxy.hostname, portOf(proxy)), proxy);
    const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString('base64');
    const credentials = proxy.username ? { 'proxy-authorization': `Basic ${login}` } : {};
    return httpRequest({
      method,
      path,
      headers: { ...headers, ...credentials },
      createConnection: () => socket,
    });
  }

  private withTls(socket: Socket, { protocol, hostname }: URL): Socket {
    if (protocol !== 'https:') return socket;
    this.trust ??= createSecureContext({ ca: this.certificates });
    const servername = isIP(hostname) ? undefined : hostname;
    return connectSecurely({ socket, host: hostname, servername, secureContext: this.trust });
  }
}

async function openSocket(host: string, port: number): Promise<Socket> {
  const socket = connect({ host, port });
  await once(socket, 'connect');
  return socket;
}
