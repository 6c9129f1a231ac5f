import { type GrepQuery, type GrepRunner, grepInText, grepInTree } from '../../git/grep.ts';
import { narrowSearch } from '../../git/narrow-search.ts';
import { kindOf } from '../../search/kinds.ts';
import { globMatcher } from '../../system/glob-matcher.ts';
import { isAttachmentPath, readAttachment } from './attachments.ts';
import { isSavedOutput, readSavedOutput } from './long-results.ts';
import { type SandboxFiles, splitGlob } from './sandbox-files.ts';
import { type ToolContext, ToolRefused } from './tool.ts';

/** git compares each file with each path that it is given. */
const MOST_NAMED_FILES = 500;
/** git searches as many as these in no time. */
const FEW_FILES = 100;
/** In a dependency, `dist` is the code itself. */
const UNREADABLE = /\.map$|[.-]min\.[cm]?(js|css)$/;

/** The files that a search's `path` stands for. */
export interface Scope {
  run: GrepRunner;
  /** For git. They may hold more files than the scope does. */
  pathsFor(query: GrepQuery): Promise<string[]>;
  includes(path: string): boolean;
  /** A generated file that the path did not ask for. Its hits are counted, and not shown. */
  isNoise(path: string): boolean;
}

export async function scopeOf(context: ToolContext, path: string, sandbox?: SandboxFiles): Promise<Scope> {
  const { mirror, files } = context;
  const everything = { pathsFor: async () => [], includes: () => true, isNoise: () => false };
  if (isSavedOutput(path))
    return { ...everything, run: grepInText('output', await readSavedOutput(context, path), mirror.signal) };
  if (isAttachmentPath(path))
    return {
      ...everything,
      run: grepInText('attachment', await readAttachment(context, path), mirror.signal),
    };

  const run = grepInTree(mirror, files.treeish);
  const isForeign = (file: string): boolean => kindOf(file) === 'foreign';
  const tracked = [...files.entries.keys()];
  const pathsAmong = async (among: string[], query: GrepQuery): Promise<string[]> => {
    const likely = among.length > FEW_FILES ? await narrowSearch(files, among, query) : among;
    // With no path git would search everything, and it still has to say if the pattern is broken.
    return likely.length === 0 ? among.slice(0, 1) : likely.length <= MOST_NAMED_FILES ? likely : [];
  };
  if (!path)
    return { ...everything, run, pathsFor: (query) => pathsAmong(tracked, query), isNoise: isForeign };

  const named = tracked.filter((file) => file === path || file.startsWith(`${path}/`));
  const globs = [globMatcher(path), globMatcher(`${path}/**`)];
  const fits = (file: string): boolean => globs.some((matches) => matches(file.replace(/^\//, '')));
  const chosen = new Set(named.length > 0 ? named : tracked.filter(fits));
  if (chosen.size > 0) {
    const hasOwnFiles = [...chosen].some((file) => !isForeign(file));
    return {
      run,
      async pathsFor(query) {
        const paths = await pathsAmong([...chosen], query);
        return paths.length === 0 && named.length > 0 ? [path] : paths;
      },
      includes: (file) => chosen.has(file),
      isNoise: (file) => hasOwnFiles && isForeign(file),
    };
  }

  const { folder, rest } = splitGlob(path);
  if (!sandbox || !folder || tracked.some((file) => file.startsWith(`${folder}/`)))
    throw new ToolRefused(`No file of the repository matches the path ${path}.`);
  return {
    ...everything,
    run: sandbox.grepIn(folder),
    includes: (file) => !rest || fits(file),
    isNoise: (file) => UNREADABLE.test(file) && !UNREADABLE.test(path),
  };
}
