import { join } from 'node:path';
import { isLocked, tryLock, type Unlock } from '../system/lock.ts';
import { WorkClock } from '../system/work-clock.ts';
import type { WorkspaceContext } from './context.ts';

interface Shared {
  lock: string;
  /** What the other tasks are told that they wait for. */
  subject: string;
  isBuilt(): boolean;
}

/** Builds what tasks share, unless it is there. Another task's build may take minutes, so it is not waited for in place. */
export async function buildOnce(
  { settings, mirror, onProgress, clock = new WorkClock() }: WorkspaceContext,
  { lock, subject, isBuilt }: Shared,
  build: () => Promise<void>,
): Promise<void> {
  const path = join(settings.home, 'locks', lock);
  let isWaiting = false;
  const take = async (): Promise<Unlock | undefined> => {
    const unlock = isBuilt() ? () => {} : tryLock(path);
    if (!unlock && !isWaiting) await onProgress?.(`Waiting for ${subject}`);
    isWaiting = true;
    return unlock;
  };
  const unlock = await clock.waitFor(take, {
    subject,
    patienceMs: 0,
    signal: mirror.signal,
    isStillHeld: () => isLocked(path),
  });
  try {
    if (!isBuilt()) await build();
  } finally {
    unlock();
  }
}
