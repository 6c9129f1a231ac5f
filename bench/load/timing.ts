import { quantile } from '../../lib/evaluation/statistics.ts';

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function median(values: number[]): number {
  return quantile(values, 0.5);
}

/** Runs work so many times, a few at once. */
export async function repeat<T>(
  times: number,
  atOnce: number,
  work: (index: number) => Promise<T>,
): Promise<T[]> {
  const results: T[] = [];
  let next = 0;
  const takeTurns = async (): Promise<void> => {
    while (next < times) results.push(await work(next++));
  };
  await Promise.all(Array.from({ length: atOnce }, takeTurns));
  return results;
}

export function compared(ours: number, against: number, aim: string): object {
  const round = (value: number): number => Number(value.toPrecision(3));
  return { measured: round(ours), against: round(against), ratio: round(ours / against), aim };
}
