import { posix } from 'node:path';
import type { Snapshot } from '../../lib/git/snapshot.ts';

const LARGEST_GUIDE = 1024 * 1024;

/** In each folder the first that is there counts, since the others most often repeat it. */
const NAMES = ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md', '.github/copilot-instructions.md', '.cursorrules'];

function foldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === '.' ? [] : [...foldersAbove(folder), folder];
}

/** The repository's guide for agents, and those of the folders that the paths lie in, outermost first. */
export async function readGuides(base: Snapshot, paths: string[]): Promise<string> {
  const guides: string[] = [];
  for (const folder of new Set(['.', ...paths.flatMap(foldersAbove)])) {
    for (const path of NAMES.map((name) => posix.join(folder, name))) {
      const text =
        (base.entries.get(path)?.size ?? 0) <= LARGEST_GUIDE && (await base.readText(path))?.trim();
      if (!text) continue;
      guides.push(folder === '.' ? text : `## For ${folder}/\n${text}`);
      break;
    }
  }
  return guides.join('\n\n');
}
