import { setTimeout as sleep } from 'node:timers/promises';
import type { Child } from '../../lib/system/children.ts';
import { messageOf } from '../../lib/system/errors.ts';
import { inform, plain } from '../terminal.ts';

const LONGEST_PAUSE_MS = 30_000;

/** Keeps the parts of the service running, and stops them in the reverse of their order. */
export class Supervisor {
  private readonly children = new Map<string, Child>();
  private readonly watches: Promise<void>[] = [];
  private readonly stopping = new AbortController();

  /** A part that fails its first start is an error. After that it is started again whenever it ends. */
  async run(name: string, start: () => Promise<Child>): Promise<void> {
    this.children.set(name, await start());
    this.watches.push(this.watch(name, start));
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    for (const child of [...this.children.values()].reverse()) await child.stop();
    await Promise.all(this.watches);
  }

  private async watch(name: string, start: () => Promise<Child>): Promise<void> {
    const { signal } = this.stopping;
    await this.children.get(name)?.exited;

    for (let pause = 200; !signal.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      try {
        inform(`${name} has ended. Starting it again.`);
        await sleep(pause, undefined, { signal });
        const child = await start();
        this.children.set(name, child);
        pause = 100;
        await (signal.aborted ? child.stop() : child.exited);
      } catch (error) {
        if (!signal.aborted) inform(plain(messageOf(error)));
      }
    }
  }
}
