import { type GrepRunner, grepInText, grepInTree } from '../../git/grep.ts';
import { kindOf } from '../../search/kinds.ts';
import { globMatcher } from '../../system/paths.ts';
import { isSavedOutput, readSavedOutput } from './long-results.ts';
import { type SandboxFiles, splitGlob } from './sandbox-files.ts';
import { type ToolContext, ToolRefused } from './tool.ts';

/** git compares each file with each path that it is given. */
const MOST_NAMED_FILES = 100;
/** In a dependency, `dist` is the code itself. */
const UNREADABLE = /\.map$|[.-]min\.[cm]?(js|css)$/;

/** The files that a search's `path` stands for. */
export interface Scope {
  run: GrepRunner;
  /** For git. They may hold more files than the scope does. */
  paths: string[];
  includes(path: string): boolean;
  /** A generated file that the path did not ask for. Its hits are counted, and not shown. */
  isNoise(path: string): boolean;
}

export async function scopeOf(context: ToolContext, path: string, sandbox?: SandboxFiles): Promise<Scope> {
  const { mirror, files } = context;
  const everything = { paths: [], includes: () => true, isNoise: () => false };
  if (isSavedOutput(path))
    return { ...everything, run: grepInText('output', await readSavedOutput(context, path), mirror.signal) };

  const run = grepInTree(mirror, files.treeish);
  const isForeign = (file: string): boolean => kindOf(file) === 'foreign';
  if (!path) return { ...everything, run, isNoise: isForeign };

  const tracked = [...files.entries.keys()];
  const named = tracked.filter((file) => file === path || file.startsWith(`${path}/`));
  const globs = [globMatcher(path), globMatcher(`${path}/**`)];
  const fits = (file: string): boolean => globs.some((matches) => matches(file.replace(/^\//, '')));
  const chosen = new Set(named.length > 0 ? named : tracked.filter(fits));
  if (chosen.size > 0) {
    const hasOwnFiles = [...chosen].some((file) => !isForeign(file));
    return {
      run,
      paths: named.length > 0 ? [path] : chosen.size <= MOST_NAMED_FILES ? [...chosen] : [],
      includes: (file) => chosen.has(file),
      isNoise: (file) => hasOwnFiles && isForeign(file),
    };
  }

  const { folder, rest } = splitGlob(path);
  if (!sandbox || !folder || tracked.some((file) => file.startsWith(`${folder}/`)))
    throw new ToolRefused(`No file of the repository matches the path ${path}.`);
  return {
    run: sandbox.grepIn(folder),
    paths: [],
    includes: (file) => !rest || fits(file),
    isNoise: (file) => UNREADABLE.test(file) && !UNREADABLE.test(path),
  };
}
