import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';

/** git tries each of these on a local path. */
const SUFFIXES = ['', '/.git', '.git', '.git/.git', '.bundle'];
const LARGEST_POINTER_FILE = 1024 * 1024;

/**
 * Every place that git may open for a local path: through links, its own suffixes, `.git` files and
 * linked worktrees. Nothing if one of them cannot be followed.
 */
export function realPathsOf(path: string): string[] | undefined {
  try {
    const named = existsSync(path) ? realpathSync.native(path) : resolveMissing(path);
    const found = SUFFIXES.filter((suffix) => existsSync(path + suffix)).flatMap((suffix) =>
      storesOf(path + suffix).filter((store) => store !== named + suffix),
    );
    return [named, ...found];
  } catch {
    return undefined;
  }
}

function resolveMissing(path: string): string {
  const parent = dirname(path);
  return join(existsSync(parent) ? realpathSync.native(parent) : resolveMissing(parent), basename(path));
}

/** The folders that hold a git directory's refs and objects. */
function storesOf(path: string): string[] {
  const gitFolder = followPointer(path, 'gitdir: ') ?? realpathSync.native(path);
  const common = followPointer(join(gitFolder, 'commondir'), '') ?? gitFolder;
  const isGitFolder = existsSync(join(gitFolder, 'HEAD'));
  const parts = ['refs', 'objects']
    .map((part) => join(common, part))
    .filter((part) => isGitFolder && existsSync(part));
  return [common, ...parts.map((part) => dirname(realpathSync.native(part)))];
}

function followPointer(file: string, prefix: string): string | undefined {
  const status = existsSync(file) ? statSync(file) : undefined;
  const text =
    status?.isFile() && status.size <= LARGEST_POINTER_FILE ? readFileSync(file, 'utf8') : undefined;
  if (!text?.startsWith(prefix)) return undefined;
  const target = text.slice(prefix.length).replace(/[\r\n]+$/, '');
  // `join` would fold `link/..`, which the operating system does not.
  return realpathSync.native(isAbsolute(target) ? target : `${dirname(file)}/${target}`);
}
