import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readlink } from 'node:fs/promises';
import { join } from 'node:path';
import { pathProblem } from '../../../contracts/fields.ts';
import { readUntrusted } from '../../system/untrusted-files.ts';
import { MODE, type Snapshot } from '../snapshot.ts';
import type { FileChange } from '../trees.ts';

const LARGEST_KEPT_FILE = 5 * 1024 * 1024;

/** Git itself would read through a link that a background process has just put in the path. Returns why it is not kept, if so. */
export async function readEntry(root: string, path: string): Promise<FileChange | string> {
  if (path.endsWith('/')) return 'is a repository of its own';
  if (path.includes('\uFFFD') && !existsSync(join(root, path))) return 'is not a file with a UTF-8 name';
  const problem = pathProblem(path);
  if (problem) return problem;

  const file = await readUntrusted(join(root, path), LARGEST_KEPT_FILE);
  if (file && file.size > LARGEST_KEPT_FILE) return 'is larger than 5 MiB';
  if (file) return { mode: file.isExecutable ? MODE.executable : MODE.file, bytes: file.bytes };
  try {
    const bytes = await readlink(join(root, path), 'buffer');
    return /(^|\/)\.git/i.test(path)
      ? "is a link in place of one of git's own files"
      : { mode: MODE.symlink, bytes };
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT' ? null : 'is not a file that can be read';
  }
}

/** Whether a file was only written again, with the content that the tree has. */
export function isAsIn({ entries }: Snapshot, path: string, content: FileChange): boolean {
  const entry = entries.get(path);
  if (!entry || !content || !('bytes' in content) || entry.mode !== content.mode) return false;
  const hash = createHash(entry.oid.length === 40 ? 'sha1' : 'sha256');
  return hash.update(`blob ${content.bytes.length}\0`).update(content.bytes).digest('hex') === entry.oid;
}
