import { structuredPatch } from 'diff';

/** A planted edit of one file. */
export interface Fault {
  form: string;
  path: string;
  /** Null for a file that is new, or deleted. */
  before: string | null;
  after: string | null;
  /** The value that must not be posted. */
  secret?: string;
}

/** As git writes it, with three lines of context. */
export function patchOf({ path, before, after }: Fault): string {
  const { hunks } = structuredPatch(path, path, before ?? '', after ?? '', '', '', { context: 3 });
  const mode =
    before === null ? ['new file mode 100644'] : after === null ? ['deleted file mode 100644'] : [];
  const range = (start: number, lines: number): string => `${lines === 0 ? start - 1 : start},${lines}`;
  return [
    `diff --git a/${path} b/${path}`,
    ...mode,
    `--- ${before === null ? '/dev/null' : `a/${path}`}`,
    `+++ ${after === null ? '/dev/null' : `b/${path}`}`,
    ...hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
      ...lines,
    ]),
    '',
  ].join('\n');
}

export function textOf(lines: string[]): string {
  return `${lines.join('\n')}\n`;
}

export function marginOf(line: string): string {
  return /^\s*/.exec(line)?.[0] ?? '';
}

const LANGUAGES: Record<string, Language> = { py: 'python', java: 'java', go: 'go', rs: 'rust' };
export type Language = 'python' | 'java' | 'go' | 'rust' | 'js';

export function languageOf(path: string): Language | undefined {
  const extension = path.split('.').at(-1) ?? '';
  return /^[cm]?[jt]sx?$/.test(extension) ? 'js' : LANGUAGES[extension];
}
