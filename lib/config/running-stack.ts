import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';

const runningStackSchema = z.object({
  pid: z.int().positive(),
  url: z.string(),
  publicUrl: z.string(),
  temporalAddress: z.string(),
  temporalUiUrl: z.string().optional(),
});

/** Where `hula up` is listening. Its ports change if the defaults are busy, so other commands read this. */
export type RunningStack = z.infer<typeof runningStackSchema>;

/** The demo has its own data directory, so that its scripted model never handles a real task. */
export function demoHomeOf(home: string): string {
  return join(home, 'demo');
}

function fileIn(home: string): string {
  return join(home, 'running.json');
}

export function writeRunningStack(home: string, stack: RunningStack): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeFileSync(fileIn(home), JSON.stringify(stack));
}

export function removeRunningStack(home: string): void {
  rmSync(fileIn(home), { force: true });
}

export function readRunningStack(home: string): RunningStack | undefined {
  try {
    const stack = runningStackSchema.parse(JSON.parse(readFileSync(fileIn(home), 'utf8')));
    // A killed stack leaves its file behind, so check with signal 0 that the process exists.
    process.kill(stack.pid, 0);
    return stack;
  } catch {
    return undefined;
  }
}
