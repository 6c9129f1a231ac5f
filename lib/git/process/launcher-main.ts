// The launcher's own process. It imports as little as it can, since its size is the cost of each command.
import type { LauncherReply, LauncherRequest } from './launcher.ts';
import { spawnGit } from './spawn.ts';

const running = new Map<number, AbortController>();

process.on('message', async ({ id, command }: LauncherRequest) => {
  if (!command) return running.get(id)?.abort();
  const controller = new AbortController();
  running.set(id, controller);
  const reply: LauncherReply = await spawnGit(command, controller.signal).then(
    (result) => ({ id, result }),
    (error) => ({ id, error: String(error) }),
  );
  running.delete(id);
  process.send?.(reply, () => {});
});

// It ends with its parent, which may still need git while it shuts down.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
process.on('disconnect', () => {
  for (const controller of running.values()) controller.abort();
});
