import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 100;

/** Thrown by a step that would otherwise wait for others. It is started again later, and holds nothing meanwhile. */
export class Requeue extends Error {
  constructor(
    message: string,
    readonly isStillHeld?: Wait['isStillHeld'],
  ) {
    super(message);
  }
}

export interface Wait {
  /** What is waited for, as the Temporal UI shows it. */
  subject: string;
  /** How long to wait in place before requeueing. */
  patienceMs: number;
  signal?: AbortSignal;
  /** A cheap test, which spares a requeued step all the work that leads up to its wait. */
  isStillHeld?(): boolean;
}

/** Measures a step's work: the time since it began, less its waits for what others hold. */
export class WorkClock {
  private readonly canRequeue: boolean;
  private readonly startedAt = performance.now();
  private waited = 0;
  private waits = 0;
  private waitingSince = 0;

  constructor({ canRequeue = false } = {}) {
    this.canRequeue = canRequeue;
  }

  get milliseconds(): number {
    return (this.waits > 0 ? this.waitingSince : performance.now()) - this.startedAt - this.waited;
  }

  /** Tries until `take` gives something. Waits may overlap, and no moment is taken off twice. */
  async waitFor<T>(
    take: () => Promise<T | undefined> | T | undefined,
    { subject, patienceMs, signal, isStillHeld }: Wait,
  ): Promise<T> {
    const start = performance.now();
    if (this.waits++ === 0) this.waitingSince = start;
    try {
      for (;;) {
        const taken = await take();
        if (taken !== undefined) return taken;
        if (this.canRequeue && performance.now() - start >= patienceMs)
          throw new Requeue(`Waiting for ${subject}`, isStillHeld);
        await sleep(POLL_MS * (1 + Math.random()), undefined, { signal });
      }
    } finally {
      if (--this.waits === 0) this.waited += performance.now() - this.waitingSince;
    }
  }
}
