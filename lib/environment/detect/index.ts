import { LRUCache } from 'lru-cache';
import type { Snapshot } from '../../git/snapshot.ts';
import { kindOf } from '../../search/kinds.ts';
import { isWithin } from '../../system/paths.ts';
import { isManifestOrLockfile } from '../setup/inputs.ts';
import { cargo } from './cargo.ts';
import type { Step } from './ci/shell.ts';
import {
  CI_FILES,
  type CiTesting,
  type ExpandedJob,
  findCiTesting,
  looksLikeTestJob,
  readJobs,
  runFrom,
} from './ci/testing.ts';
import { DEV_CONTAINER } from './devcontainer.ts';
import { RepoFiles } from './files.ts';
import { go } from './go.ts';
import { gradle, maven } from './jvm.ts';
import { cmake, make } from './native.ts';
import { node } from './node/index.ts';
import {
  type CheckSpec,
  type Command,
  type Detected,
  type Ecosystem,
  nameIn,
  type Package,
  type Project,
  type Requirements,
} from './project.ts';
import { python } from './python/index.ts';
import { SETTINGS_MODULE } from './python/variables.ts';
import { combine, requirementsOf } from './requirements.ts';
import { VERSION_FILES } from './runtimes.ts';

const ECOSYSTEMS = [node, python, go, cargo, maven, gradle, cmake, make];
const EVIDENCE = [...CI_FILES, VERSION_FILES, DEV_CONTAINER, SETTINGS_MODULE];
/** A larger CI file or script is generated, or holds data. */
const LARGEST_EVIDENCE = 256 * 1024;

type Found = Project & { ecosystem: Ecosystem };

/** By commit and paths. Each of an agent's commands asks again. */
const detections = new LRUCache<string, Detected & Requirements>({ max: 100 });

/** Finds a repository's projects, their needs and their commands. With paths, only for the packages that those can affect. */
export async function detect(base: Snapshot, changed?: string[]): Promise<Detected & Requirements> {
  const key = base.key && `${base.key} ${JSON.stringify(changed)}`;
  const detected = (key && detections.get(key)) || (await detectAnew(base, changed));
  if (key) detections.set(key, detected);
  return detected;
}

async function detectAnew(base: Snapshot, changed?: string[]): Promise<Detected & Requirements> {
  const files = await readFiles(base, changed);
  const projects: Found[] = [];
  for (const ecosystem of ECOSYSTEMS)
    projects.push(...ecosystem.findProjects(files, projects).map((project) => ({ ...project, ecosystem })));
  const jobs = readJobs(files);
  const runners = [...new Set(projects.map(({ ecosystem }) => ecosystem.runner))];
  const isRunner = ({ run }: Step): boolean => runners.some((runner) => runner.test(run));
  const fallbacks = jobs.filter((job) => looksLikeTestJob(job) && !job.calls.flat().some(isRunner));

  const parts = projects.flatMap((project) => {
    const own = changed?.filter((path) => ownersOf(path, projects).includes(project));
    if (own?.length === 0) return [];
    const ci = ciTestingOf(project, projects, jobs, fallbacks);
    const commands = commandsOf(project, ci, projects, own);
    return { folder: project.folder, ...commands, ...requirementsOf(files, project, ci) };
  });
  const hasTests = ({ checks }: Detected): number => Number(checks.some(({ isTest }) => isTest));
  const requirements = combine(
    files,
    parts.toSorted((a, b) => hasTests(b) - hasTests(a) || a.folder.length - b.folder.length),
  );
  const checks = parts.flatMap((part) => {
    const overridden = Object.entries(part.env).filter(([name, value]) => requirements.env[name] !== value);
    return part.checks.map((check) =>
      overridden.length > 0 ? { ...check, env: Object.fromEntries(overridden) } : check,
    );
  });
  return {
    ...requirements,
    setup: parts.flatMap(({ setup }) => distinct(setup)),
    lockers: parts.flatMap(({ lockers }) => lockers),
    fixers: distinct(parts.flatMap(({ fixers }) => fixers)),
    checks: withUniqueNames(distinct(checks)),
  };
}

async function readFiles(base: Snapshot, changed: string[] = []): Promise<RepoFiles> {
  // Detection uses the base, plus new Python test files: a project's first tests need a runner.
  const newTests = changed.filter((path) => /(^|\/)test_[^/]*\.py$/.test(path) && !base.entries.has(path));
  const paths = [...base.entries.keys(), ...newTests].filter((path) => !/(^|\/)node_modules\//.test(path));
  const isWanted = (path: string): boolean =>
    ECOSYSTEMS.some(({ manifests }) => manifests.test(path)) ||
    (EVIDENCE.some((kind) => kind.test(path)) && (base.entries.get(path)?.size ?? 0) <= LARGEST_EVIDENCE);
  return new RepoFiles(paths, await base.readTexts(paths.filter(isWanted)), changed);
}

function ciTestingOf(
  project: Found,
  projects: Found[],
  jobs: ExpandedJob[],
  fallbacks: ExpandedJob[],
): CiTesting {
  const alike = projects.filter(({ ecosystem }) => ecosystem === project.ecosystem);
  const isRunner = ({ run, folder }: Step): boolean => {
    if (!project.ecosystem.runner.test(run)) return false;
    const owners = innermost(folder, alike);
    return owners.length > 0 ? owners.includes(project) : alike.length === 1 || run.includes(project.folder);
  };
  return findCiTesting(jobs, isRunner, fallbacks);
}

/** A project's commands, each marked as its own. `changed` are the project's changed files. */
function commandsOf(project: Found, ci: CiTesting, projects: Found[], changed?: string[]): Detected {
  const { folder, ecosystem, packages } = project;
  const {
    setup,
    fixers,
    checks,
    lockers = [],
    lockCheck,
  } = project.commandsFor(changed ? affectedBy(changed, project) : packages, ci);
  const own = <T extends Command>(commands: T[]): T[] =>
    commands.map((command) => ({ ...command, project: nameIn(ecosystem.name, folder) }));
  const prepared = (check: CheckSpec): CheckSpec => {
    const steps = [
      ...ci.preparation.flatMap((call) => call.slice(0, 1)),
      ...(ecosystem.repeatsTestStep ? [] : ci.innerPreparation),
    ];
    const before = steps.map((step) => runFrom(check.folder, step));
    return check.isTest && before.length > 0 ? { ...check, before } : check;
  };
  const isShared = projects.some((other) => other !== project && other.folder === folder);
  const lockName = nameIn(
    'lockfile',
    isShared ? `${ecosystem.name}${folder === '.' ? '' : ` in ${folder}`}` : folder,
  );
  // It comes first, since other tools update a lockfile without a word.
  const isLockDue = lockCheck && (changed?.some(isManifestOrLockfile) ?? true);
  return {
    setup: own(setup),
    lockers: own(lockers),
    fixers: own(fixers),
    checks: own([...(isLockDue ? [{ ...lockCheck, name: lockName, folder }] : []), ...checks.map(prepared)]),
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
