import { applyEdits } from '../../../lib/edit/apply.ts';
import { parseEdits } from '../../../lib/edit/blocks.ts';

/** Applies a model's reply to files in memory. A file is its content, or `{ content, mode }`. */
export async function applyReply(files, reply) {
  const entries = new Map(
    Object.entries(files).map(([path, file]) => {
      const bytes = Buffer.from(file.content ?? file);
      return [path, { path, bytes, oid: path, size: bytes.length, mode: file.mode ?? '100644' }];
    }),
  );
  const source = {
    entries: new Map([...entries].map(([path, { bytes: _bytes, ...entry }]) => [path, entry])),
    read: async (path) => entries.get(path)?.bytes,
  };

  const { edits, problems } = parseEdits(reply);
  return problems.length > 0 ? { ok: false, problems } : applyEdits(source, edits);
}
