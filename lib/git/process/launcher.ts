import { type ChildProcess, fork } from 'node:child_process';
import { builtFile } from '../../system/installation.ts';
import type { GitCommand, GitResult } from './spawn.ts';

/** With no command, it aborts the one of that id. */
export interface LauncherRequest {
  id: number;
  command?: GitCommand;
}

export interface LauncherReply {
  id: number;
  result?: GitResult;
  error?: string;
}

/**
 * Runs git from a small child process. Forking a large process, such as a worker, copies its page
 * tables and then faults on each page that it writes, which costs more than most git commands.
 */
export class GitLauncher {
  private child: ChildProcess | undefined;
  private readonly pending = new Map<number, (reply: LauncherReply) => void>();
  private lastId = 0;

  async run(command: GitCommand, signal?: AbortSignal): Promise<GitResult> {
    signal?.throwIfAborted();
    const child = this.child ?? this.start();
    const id = ++this.lastId;
    // A failed send shows as the child's end.
    const send = (request: LauncherRequest): boolean => child.send(request, () => {});
    const abort = (): boolean => send({ id });

    signal?.addEventListener('abort', abort);
    child.channel?.ref();
    const { result, error } = await new Promise<LauncherReply>((resolve) => {
      this.pending.set(id, resolve);
      send({ id, command });
    });
    signal?.removeEventListener('abort', abort);
    this.pending.delete(id);
    if (this.pending.size === 0) child.channel?.unref();

    if (!result) throw new Error(error);
    return result;
  }

  private start(): ChildProcess {
    const child = fork(builtFile('lib/git/process/launcher-main.js'), {
      execArgv: ['--max-semi-space-size=1'],
      env: {},
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    const fail = (): void => {
      if (this.child !== child) return;
      this.child = undefined;
      for (const [id, resolve] of this.pending) resolve({ id, error: 'The process that runs git has died.' });
    };
    child.on('message', (reply: LauncherReply) => this.pending.get(reply.id)?.(reply));
    child.on('error', fail).on('disconnect', fail).unref();
    this.child = child;
    return child;
  }
}
