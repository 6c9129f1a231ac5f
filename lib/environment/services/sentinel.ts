// Runs inside the sandbox, and logs which services the tests look for in vain. Linux counts refused
// connections but does not tell their port, so after some it listens for a moment at the usual ports.
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const [log = '', ...ports] = process.argv.slice(2);

function countRefusals(): number {
  const [names = [], values = []] = readFileSync('/proc/net/snmp', 'latin1')
    .split('\n')
    .filter((line) => line.startsWith('Tcp:'))
    .map((line) => line.split(' '));
  return Number(values[names.indexOf('AttemptFails')]);
}

/** It lets go at the first connection, since the tests may be about to start a server of their own. */
async function listenBriefly(): Promise<void> {
  const heard = new AbortController();
  const servers = ports.map((port) =>
    createServer((socket) => {
      socket.resetAndDestroy();
      if (!heard.signal.aborted) appendFileSync(log, `${port}\n`);
      heard.abort();
    })
      .on('error', () => {})
      .listen(Number(port), '127.0.0.1'),
  );
  await sleep(3_000, undefined, { signal: heard.signal }).catch(() => {});
  for (const server of servers) server.close();
}

for (;;) {
  const before = countRefusals();
  await sleep(3_000);
  if (countRefusals() > before) await listenBriefly();
}
