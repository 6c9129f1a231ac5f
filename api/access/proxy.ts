import { BlockList, isIPv6 } from 'node:net';
import type { Request } from 'express';
import { type Role, userName } from '../../contracts/users.ts';
import type { Settings } from '../../lib/config/settings.ts';
import type { Users } from '../../lib/store/users.ts';
import { InputError } from '../../lib/system/errors.ts';
import { isSameSecret } from '../../lib/system/hash.ts';
import { HttpProblem } from '../problems.ts';

const SECRET_HEADER = 'X-Hula-Proxy-Secret';

const familyOf = (address: string) => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** Returns a function that reads the user from a sign-in proxy's header. Untrusted addresses are ignored. */
export function proxyAuthenticator(
  { config, variables }: Settings,
  users: Users,
): (request: Request) => Promise<{ user: string; role: Role } | undefined> {
  const proxy = config.signInProxy;
  if (!proxy) return async () => undefined;
  const secret = proxy.secretEnv && variables[proxy.secretEnv];
  if (proxy.secretEnv && !secret)
    throw new InputError(`signInProxy.secretEnv: ${proxy.secretEnv} is not set.`);

  const trusted = new BlockList();
  for (const [address = '', bits] of proxy.addresses.map((entry) => entry.split('/'))) {
    if (bits) trusted.addSubnet(address, Number(bits), familyOf(address));
    else trusted.addAddress(address, familyOf(address));
  }

  return async (request) => {
    const [claimed, peer] = [request.get(proxy.header), request.socket.remoteAddress ?? ''];
    if (!claimed || !trusted.check(peer, familyOf(peer))) return undefined;
    if (secret && !isSameSecret(request.get(SECRET_HEADER) ?? '', secret)) return undefined;

    // Node reads a header as Latin-1, and proxies write UTF-8.
    const { data: user } = userName.safeParse(Buffer.from(claimed, 'latin1').toString());
    const role = user && ((await users.find(user))?.role ?? proxy.defaultRole);
    if (user && role) return { user, role };
    throw new HttpProblem(
      403,
      'forbidden',
      'You are signed in, but have no HULA account. An admin can add you.',
    );
  };
}
