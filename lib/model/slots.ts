import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../store/store.ts';
import { Requeue, type WorkClock } from '../system/work-clock.ts';

/** The longest wait within one try. */
const PATIENCE_MS = 60_000;
const POLL_MS = 100;
const RENEW_EVERY_MS = 2_000;
/** How long a call keeps its place in the line after it was due to look again. */
const GRACE_MS = 5_000;
const LONGEST_ABSENCE_MS = 20_000;
/** The calls that wait on a worker, beyond one for each slot. More would fill it, and keep an urgent call from even starting. */
const SPARE_WAITERS = 2;

type Release = () => Promise<unknown>;

export interface SlotRequest {
  key: string;
  taskId: string;
  slots: number;
  /** False for a call that cannot be put aside and made again later. */
  canLeave: boolean;
  signal?: AbortSignal;
}

/** A requeued model call, which keeps its place in the line while it is away. */
export class AwayFromLine extends Requeue {
  constructor(
    message: string,
    readonly delayMs: number,
    /** Gives a further wait if coming back would be too early. That spares the step the making of its prompt. */
    readonly lookAgain: () => Promise<AwayFromLine | undefined>,
  ) {
    super(message);
  }
}

/** Waits for a slot under `limits.modelCalls`. No call takes one that a call of a higher priority is waiting for. */
export async function waitForSlot(store: Store, request: SlotRequest, clock: WorkClock): Promise<Release> {
  const { key, taskId, slots, canLeave, signal } = request;
  let renewedAt = 0;
  let ahead = 0;

  async function waitAtTheFront(): Promise<Release | undefined> {
    for (const start = Date.now(); ; ) {
      const standing = await store.modelLine.standingOf(key, taskId);
      ahead = standing.ahead;
      const release = await store.modelSlots.take(slots, standing.moreUrgent);
      if (release) return release;

      if (Date.now() - renewedAt > RENEW_EVERY_MS) {
        renewedAt = Date.now();
        await store.modelLine.stay(key, taskId, RENEW_EVERY_MS + GRACE_MS);
      }
      if (isFarBack(ahead, slots) || Date.now() - start > PATIENCE_MS) return undefined;
      await sleep(POLL_MS * (1 + Math.random()), undefined, { signal });
    }
  }

  // An entry that stays behind lapses by itself, so it must not cost the slot or hide the error.
  const leave = (): Promise<void> => store.modelLine.leave(key).catch(() => {});
  const patienceMs = canLeave ? 0 : Number.POSITIVE_INFINITY;
  try {
    const subject = 'a turn under limits.modelCalls';
    const release = await clock.waitFor(waitAtTheFront, { subject, patienceMs, signal });
    await leave();
    return release;
  } catch (error) {
    if (error instanceof Requeue) throw await goAway(store, { key, taskId, slots }, error.message, ahead);
    await leave();
    throw error;
  }
}

function isFarBack(ahead: number, slots: number): boolean {
  return ahead >= slots + SPARE_WAITERS;
}

async function goAway(
  store: Store,
  request: Pick<SlotRequest, 'key' | 'taskId' | 'slots'>,
  message: string,
  waiting: number,
): Promise<AwayFromLine> {
  const { key, taskId, slots } = request;
  const delayMs = Math.min(Math.ceil((waiting + 1) / slots / 2) * 1_000, LONGEST_ABSENCE_MS);
  await store.modelLine.stay(key, taskId, delayMs + GRACE_MS);
  return new AwayFromLine(message, delayMs, async () => {
    const { ahead, moreUrgent } = await store.modelLine.standingOf(key, taskId);
    const isEarly = isFarBack(ahead, slots) && (await store.modelSlots.listFree(slots)).length <= moreUrgent;
    return isEarly ? goAway(store, request, message, ahead) : undefined;
  });
}
