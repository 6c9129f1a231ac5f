import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { sha256 } from '../../lib/system/hash.ts';

const names = z
  .union([z.array(z.string()), z.string().transform((text): string[] => JSON.parse(text))])
  .default([]);
const rowSchema = z.object({
  instance_id: z.string(),
  repo: z.string(),
  language: z.string(),
  patch: z.string(),
  test_patch: z.string(),
  FAIL_TO_PASS: names,
  PASS_TO_PASS: names,
});
export type Row = z.infer<typeof rowSchema>;

export function readRows(folder: string): Row[] {
  return ['python', 'java', 'other'].flatMap((set) =>
    readFileSync(join(folder, `issues-${set}.jsonl`), 'utf8')
      .split('\n')
      .filter(Boolean)
      .map((line) => rowSchema.parse(JSON.parse(line))),
  );
}

/** Gives whole numbers below a limit, and the same ones for the same seed. */
export type Dice = (limit: number) => number;

export function diceFor(seed: string): Dice {
  let throws = 0;
  return (limit) => Number.parseInt(sha256(`${seed}:${throws++}`).slice(0, 8), 16) % limit;
}

export function pick<T>(dice: Dice, options: T[]): T {
  return options[dice(options.length)] as T;
}

export function isHeldOut({ instance_id }: Row): boolean {
  return diceFor(instance_id)(3) === 0;
}

export function joinPatches(...patches: string[]): Buffer {
  return Buffer.from(
    patches.map((patch) => (!patch || patch.endsWith('\n') ? patch : `${patch}\n`)).join(''),
  );
}
