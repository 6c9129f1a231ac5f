import { posix } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';
import { kindOf } from '../../search/kinds.ts';

export const anyTable = z.record(z.string(), z.unknown()).catch({});

const PARSERS: Record<string, (text: string) => unknown> = { '.json': JSON.parse, '.yaml': parseYaml };

/** The paths of a repository, and the text of the files that detection reads. */
export class RepoFiles {
  private readonly folders = new Map<string, string[]>();
  private readonly parsed = new Map<string, unknown>();

  constructor(
    readonly paths: string[],
    private readonly texts: Map<string, string>,
    /** The paths that a change touches, if detection is for one. */
    readonly changed: string[] = [],
  ) {
    for (const path of paths) {
      const names = this.folders.get(posix.dirname(path)) ?? [];
      names.push(posix.basename(path));
      this.folders.set(posix.dirname(path), names);
    }
  }

  /** The folders that contain a matching file, including samples, fixtures and vendored code. */
  allFoldersWith(name: RegExp): string[] {
    return [...this.folders.keys()].filter((folder) => this.has(folder, name));
  }

  foldersWith(name: RegExp): string[] {
    return this.allFoldersWith(name).filter((folder) => kindOf(posix.join(folder, 'main.js')) === 'source');
  }

  /** The names of the files in a folder that match. */
  namesIn(folder: string, name: RegExp): string[] {
    return this.folders.get(folder)?.filter((one) => name.test(one)) ?? [];
  }

  has(folder: string, name: RegExp): boolean {
    return this.namesIn(folder, name).length > 0;
  }

  exists(folder: string, path: string): boolean {
    const whole = posix.join(folder, path);
    return this.folders.get(posix.dirname(whole))?.includes(posix.basename(whole)) ?? false;
  }

  text(folder: string, ...names: string[]): string {
    return names.map((name) => this.texts.get(posix.join(folder, name)) ?? '').join('\n');
  }

  /** A missing or invalid manifest is treated as empty. Its own tool reports the error. */
  read<T>(folder: string, name: string, schema: z.ZodType<T>): T {
    try {
      const path = posix.join(folder, name);
      if (!this.parsed.has(path))
        this.parsed.set(path, (PARSERS[posix.extname(name)] ?? parseToml)(this.text(folder, name)));
      return schema.parse(this.parsed.get(path));
    } catch {
      return schema.parse({});
    }
  }
}
