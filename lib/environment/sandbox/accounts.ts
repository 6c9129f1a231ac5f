import { inside, type Mount, outside, type Sandbox, writeInputFile } from './sandbox.ts';

/** Stands for root, as which PostgreSQL and MySQL refuse to run. */
export const ORDINARY_ID = 1000;

/** A private /etc/passwd, /etc/group, /etc/hosts and /etc/resolv.conf. Some programs need their user to have a name and a home. */
export async function accountFiles(sandbox: Sandbox, uid: number, gid: number): Promise<Mount[]> {
  const hosts = ['localhost', ...(sandbox.hosts ?? [])].join(' ');
  // In a container that runs as root, the services are this user's.
  const ordinary = uid === 0 ? `services:x:${ORDINARY_ID}:${ORDINARY_ID}::/tmp:/bin/sh\n` : '';
  const files = {
    passwd: `hula:x:${uid}:${gid}::${inside(sandbox, 'home')}:/bin/sh\n${ordinary}nobody:x:65534:65534::/:/bin/false\n`,
    group: `hula:x:${gid}:\nnogroup:x:65534:\n`,
    hosts: `127.0.0.1 ${hosts}\n::1 localhost ip6-localhost\n`,
    // No server answers there. Some resolvers cannot even start without this file.
    'resolv.conf': 'nameserver 127.0.0.1\noptions timeout:1 attempts:1\n',
  };
  for (const [name, content] of Object.entries(files)) await writeInputFile(sandbox, name, content);
  return Object.keys(files).map((name) => ({
    source: outside(sandbox, 'given', name),
    target: `/etc/${name}`,
  }));
}
