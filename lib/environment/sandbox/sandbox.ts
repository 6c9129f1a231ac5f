import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { SandboxMode } from '../../config/schema.ts';
import type { Settings } from '../../config/settings.ts';
import { readUntrusted } from '../../system/untrusted-files.ts';

/** Commands can write to these parts of a sandbox's folder, read `given`, and see nothing else of it. */
export const WRITABLE_PARTS = ['repo', 'home', 'tmp'] as const;
type Part = (typeof WRITABLE_PARTS)[number] | 'given';

const FIXED_ROOT = '/workspace';

export interface Sandbox {
  settings: Settings;
  mode: SandboxMode;
  /** A throw-away folder. */
  folder: string;
  /** Of a container. */
  image?: string;
  /** The repository's variables, for every command in it. */
  env?: Record<string, string>;
  /** Variables that point at its runtimes and services. The repository's win over these. */
  toolVariables?: Record<string, string>;
  /** Folders for PATH, before and after the worker's or the image's. */
  path?: { first: string[]; last: string[] };
  mounts?: Mount[];
  layers?: Layer[];
  /** The services' names for loopback. */
  hosts?: string[];
  /** Nobody waits for it, so it runs at the lowest priority. */
  isBackground?: boolean;
  signal?: AbortSignal;
}

export interface Mount {
  source: string;
  target: string;
  isWritable?: boolean;
}

/** A cached folder that a sandbox sees through an overlay, so that its writes stay its own. */
export interface Layer {
  source: string;
  /** Within the sandbox's folder, such as `home`. */
  place: string;
}

/** The route from the sandbox to the filtering gateway. */
export interface Egress {
  /** The gateway's loopback port inside the sandbox. */
  port: number;
  /** Where it really listens: a socket if the sandbox can mount one, and otherwise a port. */
  socket?: string;
  outerPort?: number;
}

export function outside({ folder }: Pick<Sandbox, 'folder'>, part: Part, ...path: string[]): string {
  return join(folder, part, ...path);
}

/** Whether the sandbox has a file system of its own, rather than a filtered view of the worker's. */
export function hasOwnRoot({ mode }: Pick<Sandbox, 'mode'>): boolean {
  return mode === 'bubblewrap' || mode === 'container';
}

/** The root path inside the sandbox. It is fixed where possible, since installed tools embed absolute paths. */
export function rootInside(sandbox: Sandbox): string {
  return hasOwnRoot(sandbox) ? FIXED_ROOT : sandbox.folder;
}

/** Makes a path of the worker's readable in a sandbox, under a name. */
export function mountIn(sandbox: Pick<Sandbox, 'mode'>, source: string, name: string): Mount {
  return { source, target: hasOwnRoot(sandbox) ? join('/run/hula/tools', name) : source };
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
export async function readOutputBytes(
  sandbox: Sandbox,
  name: string,
  maxBytes: number,
): Promise<Buffer | undefined> {
  const path = join(await realpath(outside(sandbox, 'tmp')), name);
  return (await readUntrusted(path, maxBytes))?.bytes;
}

export async function readOutputFile(
  sandbox: Sandbox,
  name: string,
  maxBytes: number,
): Promise<string | undefined> {
  return (await readOutputBytes(sandbox, name, maxBytes))?.toString();
}
