import { posix } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import type { z } from 'zod';
import type { RuntimeName, Services } from '../../config/repo-schema.ts';
import { kindOf } from '../../search/kinds.ts';
import { isWithin } from '../../system/paths.ts';

export interface Command {
  run: string;
  /** Where it runs, from the root of the repository. */
  folder: string;
  /** Variables for this command alone. */
  env?: Record<string, string>;
  /** The project that it belongs to. A failed set-up stops only its own project, or with none, all of them. */
  project?: string;
}

export interface SetupCommand extends Command {
  /** A build that is run only to download dependencies, so errors in the code are tolerated. */
  isBuild?: boolean;
}

export interface Fixer extends Command {
  /** Selects the changed files that replace `{files}` in the command. */
  files?: RegExp;
}

export interface CheckSpec extends Command {
  name: string;
  isTest?: boolean;
  /** Commands that run first, in the same folder and with the services up, such as migrations. */
  before?: string[];
  timeout?: string;
  /** For tools that always exit with code 0: a regular expression for output that means failure. */
  failsOn?: string;
}

export interface Detected {
  setup: SetupCommand[];
  fixers: Fixer[];
  checks: CheckSpec[];
  /** With the network, these bring the lockfile and the installed packages in line with an edited manifest. */
  lockers: Command[];
}

/** What has to be there before any command runs. */
export interface Requirements {
  /** Each one's version, as a semver range. */
  runtimes: Partial<Record<RuntimeName, string>>;
  /** From conda-forge, as `name` or `name=version`. */
  packages: string[];
  services: Services;
  env: Record<string, string>;
  image?: string;
}

export interface Package {
  folder: string;
  name: string;
  /** The names of its dependencies. */
  needs: string[];
}

/** A unit of installation: a package, or a workspace of packages. */
export interface Project {
  folder: string;
  packages: Package[];
  commandsFor(affected: Package[]): Omit<Detected, 'lockers'>;
}

export interface Ecosystem {
  /** The files that detection reads. */
  manifests: RegExp;
  /** The files that concern this ecosystem and no other. */
  sources: RegExp;
  /** A project's tools also cover the projects in the folders below it. */
  isNested?: boolean;
  findProjects(files: RepoFiles): Project[];
}

export function relativeTo(folder: string, path: string): string {
  return posix.relative(`/${folder}`, `/${path}`) || '.';
}

/** A check's name says which package it is for, unless that is the whole repository. */
export function nameIn(tool: string, folder: string): string {
  return folder === '.' ? tool : `${tool} (${folder})`;
}

const PARSERS: Record<string, (text: string) => unknown> = {
  '.json': JSON.parse,
  '.toml': parseToml,
  '.yaml': parseYaml,
};

/** The paths of a repository, and the text of its manifests. */
export class RepoFiles {
  constructor(
    readonly paths: string[],
    private readonly texts: Map<string, string>,
  ) {}

  /** The folders that contain a matching file, including samples, fixtures and vendored code. */
  allFoldersWith(name: RegExp): string[] {
    return [...new Set(this.paths.filter((path) => name.test(posix.basename(path))).map(posix.dirname))];
  }

  foldersWith(name: RegExp): string[] {
    return this.allFoldersWith(name).filter((folder) => kindOf(posix.join(folder, 'main.js')) === 'source');
  }

  /** The names of the files in a folder that match. */
  namesIn(folder: string, name: RegExp): string[] {
    return this.paths.flatMap((path) =>
      isWithin(path, folder) && posix.dirname(path) === folder && name.test(posix.basename(path))
        ? posix.basename(path)
        : [],
    );
  }

  has(folder: string, name: RegExp): boolean {
    return this.namesIn(folder, name).length > 0;
  }

  text(folder: string, ...names: string[]): string {
    return names.map((name) => this.texts.get(posix.join(folder, name)) ?? '').join('\n');
  }

  /** A missing or invalid manifest is treated as empty. Its own tool reports the error. */
  read<T>(folder: string, name: string, schema: z.ZodType<T>): T {
    try {
      return schema.parse(PARSERS[posix.extname(name)]?.(this.text(folder, name)));
    } catch {
      return schema.parse({});
    }
  }
}
