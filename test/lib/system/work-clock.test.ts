import { expect, onTestFinished, test, vi } from 'vitest';
import { Requeue, WorkClock } from '../../../lib/system/work-clock.ts';

const WAIT = { subject: 'a slot', patienceMs: 0 };

test('waits that overlap are taken off once', async () => {
  const now = vi.spyOn(performance, 'now').mockReturnValue(1_000);
  onTestFinished(() => now.mockRestore());
  const clock = new WorkClock();

  // Two calls queue at 1,010, and get a slot at 1,060 and 1,090.
  now.mockReturnValue(1_010);
  const waits = [1_060, 1_090].map((time) => {
    let grant;
    const slot = new Promise((resolve) => {
      grant = resolve;
    });
    const done = clock.waitFor(() => slot, WAIT);
    return { time, grant, done };
  });
  for (const { time, grant, done } of waits) {
    now.mockReturnValue(time);
    expect(clock.milliseconds).toBe(10);
    grant(true);
    await done;
  }

  now.mockReturnValue(1_100);
  expect(clock.milliseconds).toBe(20);
});

test('a step is requeued when its patience ends, and waits in place where it cannot be', async () => {
  const secondTime = () => vi.fn().mockReturnValueOnce(undefined).mockReturnValue('slot');
  await expect(new WorkClock({ canRequeue: true }).waitFor(secondTime(), WAIT)).rejects.toBeInstanceOf(
    Requeue,
  );
  expect(await new WorkClock().waitFor(secondTime(), WAIT)).toBe('slot');
});
