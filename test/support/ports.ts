import { randomInt } from 'node:crypto';
import { freePort } from '../../lib/system/ports.ts';

/** A port to listen on later. One from the system's own range could go to any outgoing connection meanwhile. */
export function sparePort() {
  return freePort(randomInt(10_000, 30_000));
}
