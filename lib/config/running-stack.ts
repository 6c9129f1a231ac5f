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

/** Where `hula up` is listening. Busy ports move it, so other commands look here. */
export type RunningStack = z.infer<typeof runningStackSchema>;

/** The demo keeps its data apart, so that its scripted model never meets a real task. */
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
    // Signal 0 only asks whether the process is there: a killed stack leaves its file behind.
    process.kill(stack.pid, 0);
    return stack;
  } catch {
    return undefined;
  }
}
