import { once } from 'node:events';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { errorCode } from './errors.ts';

export async function listen(server: Server, port: number, host: string): Promise<number> {
  server.listen(port, host);
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}

/** Gives the port back if it is free. Port 0 stands for any free one. */
export async function probePort(port: number, host = '127.0.0.1'): Promise<number | undefined> {
  const server = createServer();
  try {
    return await listen(server, port, host);
  } catch (error) {
    if (errorCode(error) === 'EADDRINUSE') return undefined;
    throw error;
  } finally {
    await new Promise((closed) => server.close(closed));
  }
}

/** The first free port from the preferred one upward. */
export async function freePort(preferred: number, host?: string): Promise<number> {
  return (await probePort(preferred, host)) ?? freePort(preferred + 1, host);
}
