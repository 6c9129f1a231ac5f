import { createReadStream } from 'node:fs';
import { lstat, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { SandboxMode } from '../../config/schema.ts';
import type { Settings } from '../../config/settings.ts';

/** Commands can write to these parts of a sandbox's folder, read `given`, and see nothing else of it. */
export const WRITABLE_PARTS = ['repo', 'home', 'tmp'] as const;
type Part = (typeof WRITABLE_PARTS)[number] | 'given';

const FIXED_ROOT = '/workspace';

export interface Sandbox {
  settings: Settings;
  mode: SandboxMode;
  /** A throw-away folder. */
  folder: string;
  /** Variables for every command in it. */
  env?: Record<string, string>;
  signal?: AbortSignal;
}

/** The route from the sandbox to the filtering gateway. */
export interface Egress {
  /** The gateway's loopback port inside the sandbox. */
  port: number;
  /** Where it really listens: a socket for bubblewrap, and otherwise a port. */
  socket?: string;
  outerPort?: number;
}

export function outside({ folder }: Pick<Sandbox, 'folder'>, part: Part, ...path: string[]): string {
  return join(folder, part, ...path);
}

/** The root path inside the sandbox. It is fixed where possible, since installed tools embed absolute paths. */
export function rootInside({ mode, folder }: Sandbox): string {
  return mode === 'bubblewrap' ? FIXED_ROOT : folder;
}

export function inside(sandbox: Sandbox, part: Part, ...path: string[]): string {
  return join(rootInside(sandbox), part, ...path);
}

export async function makeParts(sandbox: Sandbox): Promise<void> {
  for (const part of [...WRITABLE_PARTS, 'given' as const])
    await mkdir(outside(sandbox, part), { recursive: true });
}

/** Writes a file that is read-only in the sandbox, and returns its path inside the sandbox. */
export async function writeInputFile(
  sandbox: Sandbox,
  name: string,
  content: string | Buffer,
): Promise<string> {
  await makeParts(sandbox);
  await writeFile(outside(sandbox, 'given', name), content);
  return inside(sandbox, 'given', name);
}

/** Reads a file that a command wrote to `tmp`. Only regular files count: a symlink could point anywhere. */
export async function readOutputFile(
  sandbox: Sandbox,
  name: string,
  maxBytes: number,
): Promise<string | undefined> {
  const path = outside(sandbox, 'tmp', name);
  const status = await lstat(path).catch(() => undefined);
  if (!status?.isFile()) return undefined;
  return text(createReadStream(path, { end: maxBytes - 1 }));
}
