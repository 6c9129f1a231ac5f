import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { errorCode } from './errors.ts';

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findOnPath(program: string, searchPath = ''): string | undefined {
  return searchPath
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, program))
    .find(isExecutable);
}

export function killProcess(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    // It is gone already. macOS says EPERM of a group that holds only zombies.
    if (errorCode(error) !== 'ESRCH' && pid > 0) throw error;
  }
}

/** Kills a process that was started detached, and all that it started. */
export function killGroup(leader: number | undefined): void {
  // To kill(2), 0 means our own group and -1 every process there is.
  if (leader !== undefined && leader > 1) killProcess(-leader);
}
