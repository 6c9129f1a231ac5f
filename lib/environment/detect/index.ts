import type { Snapshot } from '../../git/snapshot.ts';
import { kindOf } from '../../search/kinds.ts';
import { isWithin } from '../../system/paths.ts';
import { cargo } from './cargo.ts';
import { go } from './go.ts';
import { gradle, maven } from './jvm.ts';
import { node } from './node.ts';
import {
  type Command,
  type Detected,
  type Ecosystem,
  type Package,
  type Project,
  RepoFiles,
  type Requirements,
} from './project.ts';
import { python } from './python.ts';

const ECOSYSTEMS = [node, python, go, cargo, maven, gradle];

type Found = Project & { ecosystem: Ecosystem };

/** Finds a repository's projects and their commands. With paths, only for the packages that those can affect. */
export async function detect(base: Snapshot, changed?: string[]): Promise<Detected & Requirements> {
  // Detection uses the base, plus new Python test files: a project's first tests need a runner.
  const newTests =
    changed?.filter((path) => /(^|\/)test_[^/]*\.py$/.test(path) && !base.entries.has(path)) ?? [];
  const paths = [...base.entries.keys(), ...newTests].filter((path) => !/(^|\/)node_modules\//.test(path));
  const manifests = paths.filter((path) => ECOSYSTEMS.some((ecosystem) => ecosystem.manifests.test(path)));
  const files = new RepoFiles(paths, await base.readTexts(manifests));
  const projects = ECOSYSTEMS.flatMap((ecosystem) =>
    ecosystem.findProjects(files).map((project) => ({ ...project, ecosystem })),
  );

  const parts = projects.flatMap((project) => {
    const own = changed?.filter((path) => ownersOf(path, projects).includes(project));
    if (own?.length === 0) return [];
    return project.commandsFor(own ? affectedBy(own, project) : project.packages);
  });
  return {
    runtimes: {},
    packages: [],
    services: {},
    env: {},
    setup: distinct(parts.flatMap(({ setup }) => setup)),
    lockers: [],
    fixers: distinct(parts.flatMap(({ fixers }) => fixers)),
    checks: withUniqueNames(distinct(parts.flatMap(({ checks }) => checks))),
  };
}

function innermost<T extends { folder: string }>(path: string, places: T[]): T[] {
  const around = places.filter(({ folder }) => isWithin(path, folder));
  return around.filter(({ folder }) => around.every((other) => isWithin(folder, other.folder)));
}

/** A source file belongs to the nearest project of its language, any other file to the nearest of any language. */
function ownersOf(path: string, projects: Found[]): Found[] {
  const around = projects.filter(
    ({ ecosystem, folder }) => ecosystem.sources.test(path) && isWithin(path, folder),
  );
  if (around.length === 0) return innermost(path, projects);
  return around.some(({ ecosystem }) => ecosystem.isNested) ? around : innermost(path, around);
}

/** The packages that contain the paths, and their dependents. Workspace-level files affect every package. */
function affectedBy(paths: string[], { folder, packages }: Project): Package[] {
  const affected = new Set(
    paths.flatMap((path) => {
      const holders = innermost(path, packages);
      const isShared = holders.every((holder) => holder.folder === folder);
      return isShared && kindOf(path) !== 'doc' ? packages : holders;
    }),
  );
  for (const { name } of affected) {
    for (const user of packages.filter(({ needs }) => needs.includes(name))) affected.add(user);
  }
  return packages.filter((member) => affected.has(member));
}

function distinct<T extends Command>(commands: T[]): T[] {
  return [...new Map(commands.map((command) => [`${command.folder} ${command.run}`, command])).values()];
}

function withUniqueNames(checks: Detected['checks']): Detected['checks'] {
  return checks.map((check, index) => {
    const duplicates = checks.slice(0, index).filter(({ name }) => name === check.name).length;
    return duplicates > 0 ? { ...check, name: `${check.name} (${duplicates + 1})` } : check;
  });
}
