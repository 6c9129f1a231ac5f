import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';

const answers = new Map<string, boolean>();

/** Whether a file came with a clone, and so may be anyone's. Settings are read too often to ask git each time. */
export function isTracked(path: string): boolean {
  const key = `${path} ${statSync(path).mtimeMs}`;
  const config = ['-c', 'safe.directory=*', '-c', 'core.fsmonitor=false'];
  const answer =
    answers.get(key) ??
    spawnSync('git', [...config, 'ls-files', '--error-unmatch', '--', `:(icase)${basename(path)}`], {
      cwd: dirname(path),
      stdio: 'ignore',
    }).status === 0;
  answers.set(key, answer);
  return answer;
}
