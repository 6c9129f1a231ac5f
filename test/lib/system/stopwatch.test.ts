import { expect, onTestFinished, test, vi } from 'vitest';
import { Stopwatch } from '../../../lib/system/stopwatch.ts';

test('waits that overlap are taken off once', () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(1_000);
  onTestFinished(() => clock.mockRestore());
  const stopwatch = new Stopwatch();

  // Two calls queue at 1,010, and get a slot at 1,060 and 1,090.
  clock.mockReturnValue(1_060);
  stopwatch.takeOff(50);
  clock.mockReturnValue(1_090);
  stopwatch.takeOff(80);

  clock.mockReturnValue(1_100);
  expect(stopwatch.milliseconds).toBe(20);
});
