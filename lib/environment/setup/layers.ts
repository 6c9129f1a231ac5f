import { mkdir, readFile, readlink, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { execa } from 'execa';
import type { Snapshot } from '../../git/snapshot.ts';
import { isPlainFolder } from '../../system/files.ts';
import type { Environment } from '../environment.ts';
import { runCommand } from '../sandbox/run.ts';
import { type Layer, outside, rootInside, type Sandbox } from '../sandbox/sandbox.ts';
import { withScratchFolder } from '../sandbox/scratch.ts';

/** Of a cached set-up, the parts that are always copied. */
export const KEPT_PARTS = ['repo', 'home', 'index', 'products'];

/** Builds delete their output folders, which a mount point does not allow, so only these become layers. */
const DEPENDENCY_FOLDERS = ['node_modules', '.venv'];
const MOST_LAYERS = 50;

const overlaySupport = new Map<string, boolean>();

export interface SetupEntry {
  folder: string;
  /** The path that the set-up ran under. */
  origin: string;
  /** Where the content of `layers/N` belongs, such as `repo/node_modules`. */
  layers: string[];
}

/** Moves the large folders of a finished set-up aside, and leaves them empty. Returns their places. */
export async function splitLayers(folder: string, { setup }: Environment, tree: Snapshot): Promise<string[]> {
  const paths = [...tree.entries.keys()];
  const projects = [
    ...setup.map((command) => command.folder),
    ...paths.filter((path) => posix.basename(path) === 'package.json').map(posix.dirname),
  ];
  const places = [...new Set(projects)]
    .flatMap((project) => DEPENDENCY_FOLDERS.map((name) => posix.join(project, name)))
    .filter((place) => isPlainFolder(join(folder, 'repo', place)))
    .filter((place) => !paths.some((path) => path.startsWith(`${place}/`)));
  const layers = ['home', ...places.slice(0, MOST_LAYERS).map((place) => `repo/${place}`)];

  await mkdir(join(folder, 'layers'));
  for (const [index, place] of layers.entries()) {
    await rename(join(folder, place), join(folder, 'layers', String(index)));
    await mkdir(join(folder, place));
  }
  return layers;
}

/** Fills an empty sandbox folder with a cached set-up. Returns the layers to mount, if overlays may be used and work. */
export async function restoreSetup(
  entry: SetupEntry,
  sandbox: Sandbox,
  mayOverlay: boolean,
): Promise<Layer[]> {
  const cloning = process.platform === 'linux' ? ['--reflink=auto'] : [];
  const copy = (sources: string[], target: string) =>
    execa('cp', ['-a', ...cloning, ...sources, target], { cancelSignal: sandbox.signal });
  await copy(
    KEPT_PARTS.map((part) => join(entry.folder, part)),
    sandbox.folder,
  );

  const layers = entry.layers.map((place, index) => ({
    place,
    source: join(entry.folder, 'layers', String(index)),
  }));
  if (mayOverlay && (await canOverlay(sandbox))) return layers;
  for (const { source, place } of layers) await copy([`${source}/.`], join(sandbox.folder, place));
  if (entry.origin !== rootInside(sandbox)) await relocate(sandbox, entry.origin);
  return [];
}

/** It takes bubblewrap 0.10, Linux 5.11, and a file system that is not itself an overlay. */
async function canOverlay({ settings, mode }: Sandbox): Promise<boolean> {
  if (mode !== 'bubblewrap' || !settings.config.checks.overlays) return false;
  const key = `${settings.home} ${settings.inherited.PATH}`;
  const works =
    overlaySupport.get(key) ??
    (await withScratchFolder(settings.home, async (folder) => {
      const source = join(folder, 'lower');
      await mkdir(join(source, 'old'), { recursive: true });
      const sandbox = { settings, mode, folder, layers: [{ source, place: 'home' }] };
      return (await runCommand(sandbox, 'rmdir ~/old && mkdir ~/old', { timeout: '1m' })).exitCode === 0;
    }));
  overlaySupport.set(key, works);
  return works;
}

/** Installed tools remember where they were installed. A Python environment would even run the code that lay there. */
async function relocate(sandbox: Sandbox, origin: string): Promise<void> {
  const folders = [outside(sandbox, 'repo'), outside(sandbox, 'home')];
  const list = async (args: string[]): Promise<string[]> =>
    (await execa('find', [...folders, ...args], { reject: false })).stdout.split('\0').filter(Boolean);
  const moved = (text: string): string => text.replaceAll(origin, () => sandbox.folder);

  for (const path of await list(['-type', 'f', '-exec', 'grep', '-lIF', '--null', '-e', origin, '{}', '+'])) {
    // A read-only file is a download, which has no path of ours in it that matters.
    await writeFile(path, moved(await readFile(path, 'utf8'))).catch(() => {});
  }
  for (const path of await list(['-type', 'l', '-lname', `${origin}/*`, '-print0'])) {
    const target = await readlink(path);
    await rm(path);
    await symlink(moved(target), path);
  }
}
