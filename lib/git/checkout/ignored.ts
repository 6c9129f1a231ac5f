import { lstat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { readUntrusted } from '../../system/untrusted-files.ts';

/** Build artifacts, for a repository that forgot to ignore them. */
export const COMMON_ARTIFACTS = [
  ['__pycache__/', '*.pyc', '*.egg-info/', '.pytest_cache/', '.mypy_cache/', '.ruff_cache/', '.coverage'],
  ['.venv/', 'node_modules/', '*.tsbuildinfo', '.eslintcache', '.gradle/'],
].flat();

/** Under `src`, these are ordinary names for a package. */
const OUTPUT_FOLDERS = ['build', '_build', 'dist', 'out', 'target', 'obj', 'coverage', 'vendor', 'tmp'];

/** Exclude patterns for the folders that tools write, which are not searched for source. */
export const TOOL_FOLDERS = [
  ...COMMON_ARTIFACTS,
  ...['.*/', 'venv/', 'site-packages/', 'htmlcov/', 'CMakeFiles/', 'cmake-build-*/', '*generated*/'],
  ...OUTPUT_FOLDERS.flatMap((name) => [`${name}/`, `!**/src/**/${name}/`]),
];

const SOURCE_FILE =
  /\.([cm]?[jt]s|[jt]sx|vue|svelte|py|pyi|pyx|go|rs|java|kts?|scala|[ch](pp|xx)?|cc|cs|rb|php|swift|exs?|lua|sh|sql|proto|s?css)$/;
const BUILT_FILE = /[.-](min|bundle)\.\w+$|\.pb\.\w+$|_pb2\w*\.pyi?$/;
const GENERATED_HEADER = /generated (by|from|file|code)|auto-?generated|@generated|do not edit/i;
const HEADER_BYTES = 512;
/** More than this at once come from a build. */
const MOST_WRITTEN_FILES = 20;

/** Of the files that git does not track, those that were written since a time and look like someone's source code. */
export async function findNewSource(
  root: string,
  untracked: string[],
  tracked: string[],
  since: number,
): Promise<string[]> {
  const written: string[] = [];
  for (const path of untracked.filter((path) => SOURCE_FILE.test(path) && !BUILT_FILE.test(path))) {
    const status = await lstat(join(root, path)).catch(() => undefined);
    if (status?.isFile() && status.ctimeMs >= since) written.push(path);
  }
  if (written.length === 0) return [];

  const [others, stems] = [new Set(untracked), new Set(tracked.map(stemOf))];
  const isCompiled = (path: string): boolean =>
    others.has(`${path}.map`) || possibleSources(stemOf(path)).some((stem) => stems.has(stem));
  const uncompiled = written.filter((path) => !isCompiled(path));
  if (uncompiled.length > MOST_WRITTEN_FILES) return [];

  const areGenerated = await Promise.all(uncompiled.map((path) => isGenerated(join(root, path))));
  return uncompiled.filter((_, index) => !areGenerated[index]);
}

function stemOf(path: string): string {
  return path.replace(/(\.d)?\.\w+$/, '');
}

/** `lib/esm/a.js` may be built from `lib/esm/a.ts`, `src/a.ts`, `src/esm/a.ts` or `lib/src/a.ts`. */
function possibleSources(stem: string): string[] {
  const parts = stem.split('/');
  if (parts.includes('src')) return [stem];
  const inSrc = (from: number, to: number): string =>
    posix.join(...parts.slice(0, from), 'src', ...parts.slice(to));
  return [stem, ...parts.flatMap((_, index) => [inSrc(index, index + 1), inSrc(index, index + 2)])];
}

async function isGenerated(path: string): Promise<boolean> {
  const header = await readUntrusted(path, HEADER_BYTES);
  return !header || GENERATED_HEADER.test(header.bytes.toString('latin1'));
}
