import { posix } from 'node:path';
import type { Snapshot } from '../../lib/git/snapshot.ts';

const LARGEST_GUIDE = 1024 * 1024;

/** In each folder only the first that exists is read, since the others most often repeat it. */
const NAMES = ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md', '.github/copilot-instructions.md', '.cursorrules'];

function foldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === '.' ? [] : [...foldersAbove(folder), folder];
}

/** The repository's guide for agents, and those of the folders that contain the paths, outermost first. */
export async function readGuides(base: Snapshot, paths: string[]): Promise<string> {
  const folders = [...new Set(['.', ...paths.flatMap(foldersAbove)])];
  const pathsIn = (folder: string): string[] => NAMES.map((name) => posix.join(folder, name));
  const texts = await base.readTexts(
    folders.flatMap(pathsIn).filter((path) => (base.entries.get(path)?.size ?? 0) <= LARGEST_GUIDE),
  );
  return folders
    .flatMap((folder) => {
      const text = pathsIn(folder)
        .map((path) => texts.get(path)?.trim())
        .find(Boolean);
      if (!text) return [];
      return folder === '.' ? text : `## For ${folder}/\n${text}`;
    })
    .join('\n\n');
}
