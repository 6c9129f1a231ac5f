const LOCKFILE =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|packages\.lock\.json|go\.(work\.)?sum|Package\.resolved|[^/]*\.lock(b|file)?)$/;
const BUILT =
  /(^|\/)(dist|__generated__)\/|[.-](min|bundle)\.(js|css)$|(\.pb\.(go|cc|h)|_pb2\.py|\.map|\.snap)$/;
const MARKER = /@generated\b|\b(auto-?)?generated\b.{0,100}\bdo not (edit|modify)/i;
const HEADER_CHARACTERS = 600;

export function isLockfile(path: string): boolean {
  return LOCKFILE.test(path);
}

/** Whether a program writes the file, so that its text would only crowd a prompt. */
export function isGenerated(path: string, text = ''): boolean {
  return isLockfile(path) || BUILT.test(path) || MARKER.test(text.slice(0, HEADER_CHARACTERS));
}

/** Leaves only the first line of each generated file's diff. */
export function withoutGenerated(patch: string): string {
  return patch
    .split(/^(?=diff --git )/m)
    .map((diff) => {
      const [header, path] = /^diff --git .* "?b\/(.*?)"?$/m.exec(diff) ?? [];
      // A marker is seen only if the first hunk starts at the top of the file.
      const top = /^@@ -\S+ \+1[, ].*/ms.exec(diff)?.[0];
      return path && isGenerated(path, top) ? `${header}\n(A generated file. Its diff is left out.)\n` : diff;
    })
    .join('');
}

/** A patch without what a model cannot use. */
export function readableDiff(patch: string): string {
  return withoutGenerated(patch.replaceAll('\r\n', '\n')).replace(
    /^GIT binary patch\n(?:(?!diff --git ).*\n)*/gm,
    '',
  );
}
