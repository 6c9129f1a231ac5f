import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';

const cache = new Map<string, boolean>();

/** Whether git tracks a file, which makes it untrusted. Cached, because settings are read often. */
export function isTracked(path: string): boolean {
  const key = `${path} ${statSync(path).mtimeMs}`;
  const config = ['-c', 'safe.directory=*', '-c', 'core.fsmonitor=false'];
  const tracked =
    cache.get(key) ??
    spawnSync('git', [...config, 'ls-files', '--error-unmatch', '--', `:(icase)${basename(path)}`], {
      cwd: dirname(path),
      stdio: 'ignore',
    }).status === 0;
  cache.set(key, tracked);
  return tracked;
}
