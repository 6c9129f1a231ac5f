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

/** A way out of the sandbox, to a gateway that decides what may pass. */
export interface Egress {
  /** Where commands find it on their loopback. */
  port: number;
  /** Where it really listens: a socket for bubblewrap, and otherwise a port. */
  socket?: string;
  outerPort?: number;
}

export function outside({ folder }: Pick<Sandbox, 'folder'>, part: Part, ...path: string[]): string {
  return join(folder, part, ...path);
}

/** The folder as commands see it. Where it can be, it is always the same, since installed tools remember it. */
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

/** Hands commands a file that they cannot change, and gives its path as they see it. */
export async function writeInputFile(
  sandbox: Sandbox,
  name: string,
  content: string | Buffer,
): Promise<string> {
  await makeParts(sandbox);
  await writeFile(outside(sandbox, 'given', name), content);
  return inside(sandbox, 'given', name);
}

/** Reads a file that a command left in `tmp`. A link could lead anywhere, so only a plain file counts. */
export async function readOutputFile(
  sandbox: Sandbox,
  name: string,
  mostBytes: number,
): Promise<string | undefined> {
  const path = outside(sandbox, 'tmp', name);
  const status = await lstat(path).catch(() => undefined);
  if (!status?.isFile()) return undefined;
  return text(createReadStream(path, { end: mostBytes - 1 }));
}
