import { posix } from 'node:path';
import type { RuntimeName, Services } from '../../config/repo-schema.ts';
import type { CiTesting } from './ci/testing.ts';
import type { RepoFiles } from './files.ts';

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

/** What a project's manifests ask for. */
export interface Needs {
  /** Each runtime that it uses, with the ranges that it must satisfy, the most binding first. */
  runtimes: Partial<Record<RuntimeName, (string | undefined)[]>>;
  packages: string[];
  /** Defaults, which CI's own variables replace. */
  env?: Record<string, string>;
  /** The text that lists its dependencies, where the clients of services are looked for. */
  dependencies: string;
}

export interface Commands extends Omit<Detected, 'lockers'> {
  lockers?: Command[];
  /** Fails, with no network, if a manifest disagrees with the lockfile. */
  lockCheck?: Pick<CheckSpec, 'run' | 'failsOn'>;
}

/** A unit of installation: a package, or a workspace of packages. */
export interface Project {
  folder: string;
  packages: Package[];
  needs(ci: CiTesting): Needs;
  commandsFor(affected: Package[], ci: CiTesting): Commands;
}

export interface Ecosystem {
  name: string;
  /** The files that detection reads. */
  manifests: RegExp;
  /** The files that concern this ecosystem and no other. */
  sources: RegExp;
  /** A command that runs its tests. */
  runner: RegExp;
  /** Its test check is CI's own step, and not just the runner inside it. */
  repeatsTestStep?: boolean;
  /** A project's tools also cover the projects in the folders below it. */
  isNested?: boolean;
  /** `taken` are the projects of the ecosystems before it. */
  findProjects(files: RepoFiles, taken: Project[]): Project[];
}

export function relativeTo(folder: string, path: string): string {
  return posix.relative(`/${folder}`, `/${path}`) || '.';
}

/** A check's name says which package it is for, unless that is the whole repository. */
export function nameIn(tool: string, folder: string): string {
  return folder === '.' ? tool : `${tool} (${folder})`;
}
