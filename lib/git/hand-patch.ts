import { oneLine, shorten } from '../../contracts/wording.ts';
import { decodeText } from '../system/encoding.ts';
import { InputError } from '../system/errors.ts';
import type { Mirror } from './mirror.ts';
import { GitFailure } from './run.ts';
import { applyPatch } from './trees.ts';

/** Undoes what editors and shells do to a saved patch. The file's own bytes inside it are kept. */
function asGitWroteIt(patch: Buffer): string {
  const decoded = decodeText(patch);
  const wasRecoded = decoded !== undefined && decoded.encoding.byteOrderMark.length > 0;
  const text = (wasRecoded ? Buffer.from(decoded.text) : patch).toString('latin1');

  // git ends its own hunk headers with LF, even for a file that has CRLF.
  const lineEnd = /(?:^|[\r\n])(?:diff --git|@@ )[^\r\n]*(\r\n|\r|\n)/.exec(text)?.[1] ?? '\n';
  const restored = text.replaceAll(lineEnd, '\n');
  return restored.endsWith('\n') ? restored : `${restored}\n`;
}

/** A binary part must end in an empty line, and a hunk must not. */
function withRightEnd(text: string): string {
  const isBinary = text.lastIndexOf('\nGIT binary patch\n') > text.lastIndexOf('\n@@ ');
  return text.replace(/(?<!\n)\n+$/, isBinary ? '\n\n' : '\n');
}

/** git stops at a binary part that is damaged, applies what came before it, and reports success. */
async function requireAllRead(mirror: Mirror, patch: Buffer): Promise<void> {
  const parts = patch.toString('latin1').split('\nGIT binary patch\n').length - 1;
  if (parts === 0) return;
  const read = (await mirror.text(['apply', '--numstat', '--recount', '-'], { input: patch })).match(
    /^-\t-\t/gm,
  );
  if ((read?.length ?? 0) < parts) throw new GitFailure('error: a binary part is damaged');
}

/** Applies a patch that a person made or changed by hand, and gives the tree. */
export async function applyHandPatch(mirror: Mirror, base: string, patch: Buffer): Promise<string> {
  const text = asGitWroteIt(patch);

  // Lines added or removed by hand leave the counts in a hunk's header wrong. git may then drop the
  // hunk's last lines in silence, so it counts again first. A mail signature would be counted too.
  const hunks = Buffer.from(withRightEnd(text.replace(/\n-- ?\n\d[^\n]*\n*(?=From |$)/g, '\n')), 'latin1');
  try {
    await requireAllRead(mirror, hunks);
    return await applyPatch(mirror, base, hunks, ['--recount']).catch(() =>
      applyPatch(mirror, base, Buffer.from(text, 'latin1')),
    );
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    const causes = error.message
      .split('\n')
      .filter((line) => /^(error|fatal): (?!while searching)/.test(line));
    const words = shorten(oneLine(causes.map((line) => line.replace(/^\w+: /, '')).join('; ')), 400);
    throw new InputError(
      `does not apply to the base (${words}). It must hold the whole change against the base.`,
    );
  }
}
