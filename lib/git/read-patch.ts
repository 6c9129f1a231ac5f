import { parsePatch } from 'diff';
import type { FileDiff, Hunk } from '../../contracts/review.ts';
import { decodeText } from '../system/encoding.ts';

export function countLines(hunks: Hunk[]): Pick<FileDiff, 'added' | 'removed'> {
  const marks = hunks.flatMap(({ lines }) => lines.map((line) => line[0]));
  const starting = (mark: string): number => marks.filter((other) => other === mark).length;
  return { added: starting('+'), removed: starting('-') };
}

/** Reads a patch that git wrote. Each file's lines are decoded on their own, since encodings differ. */
export function readPatch(patch: Buffer): FileDiff[] {
  return patch
    .toString('latin1')
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)
    .map((section) => readSection(Buffer.from(section, 'latin1')));
}

function readSection(section: Buffer): FileDiff {
  const start = /\n(@@ |GIT binary patch\n)/.exec(section.toString('latin1'));
  const bodyStart = start ? start.index + 1 : section.length;
  const header = section.toString('utf8', 0, bodyStart);
  const body = section.subarray(bodyStart);
  const binary = start?.[1]?.startsWith('GIT') ?? false;

  const [file] = parsePatch(header + (binary ? '' : (decodeText(body)?.text ?? body.toString('latin1'))));
  if (!file) throw new Error('A part of the patch names no file.');
  const { hunks, isCreate, isDelete, isRename, oldMode = null, newMode = null } = file;
  const [from = '', to = ''] = [file.oldFileName, file.newFileName].map((name) => name?.slice('a/'.length));
  const newObject = /\nindex \w+\.\.(\w{7})/.exec(header)?.[1];

  return {
    path: isDelete ? from : to,
    action: isCreate ? 'create' : isDelete ? 'delete' : isRename ? 'rename' : 'modify',
    ...(isRename && { from }),
    ...countLines(hunks),
    oldMode,
    newMode,
    binary,
    fingerprint: `${newObject ?? 'same'}${!newMode || newMode === '100644' ? '' : `:${newMode}`}`,
    hunks,
  };
}

/** Where a line of the old side is on the new one. Null if it was changed or removed. */
export function followLine(hunks: Hunk[], line: number): number | null {
  let shift = 0;
  for (const hunk of hunks) {
    let oldLine = hunk.oldStart;
    for (const [mark] of hunk.lines) {
      if (mark === '\\') continue;
      if (oldLine > line) return line + shift;
      if (mark === '-' && oldLine === line) return null;
      shift += mark === '+' ? 1 : mark === '-' ? -1 : 0;
      if (mark !== '+') oldLine += 1;
    }
  }
  return line + shift;
}
