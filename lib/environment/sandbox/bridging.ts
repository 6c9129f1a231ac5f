import { builtFile } from '../../system/installation.ts';
import { shellWord } from '../../system/shell.ts';
import type { Egress, Mount } from './sandbox.ts';

const BRIDGE = '/run/hula/bridge.mjs';
const SOCKET = '/run/hula/gateway';

/** What carries the gateway into a sandbox that has a network of its own. `node` starts Node in there. */
export function bridgeFor(egress: Egress | undefined, node: string[]): { mounts: Mount[]; prelude: string } {
  if (!egress?.socket) return { mounts: [], prelude: '' };
  const command = [...node, BRIDGE, SOCKET, String(egress.port)].map(shellWord).join(' ');
  return {
    mounts: [
      { source: builtFile('lib/environment/sandbox/network/bridge.js'), target: BRIDGE },
      { source: egress.socket, target: SOCKET, isWritable: true },
    ],
    prelude: `: "$(${command} </dev/null 2>/dev/null &)"`,
  };
}
