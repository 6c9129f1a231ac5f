import picomatch from 'picomatch';

export function isWithin(path: string, folder: string): boolean {
  return folder === '.' || `${path}/`.startsWith(`${folder}/`);
}

export function outermost(paths: string[]): string[] {
  return [...new Set(paths)].filter(
    (path) => !paths.some((outer) => outer !== path && isWithin(path, outer)),
  );
}

/** Matches globs, and whatever lies in a folder that one of them names. */
export function pathMatcher(globs: string[]): (path: string) => boolean {
  const isMatch = picomatch(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  return (path) => isMatch(path);
}

/** Reads patterns with commas between them. A comma in braces is part of its pattern. */
export function splitPatterns(text: string): string[] {
  return text.split(/,(?![^{}]*\})/).flatMap((pattern) => pattern.trim() || []);
}
