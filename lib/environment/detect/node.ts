import picomatch from 'picomatch';
import { z } from 'zod';
import { isWithin } from '../../system/paths.ts';
import { shellPath, shellWord } from '../../system/shell.ts';
import {
  type CheckSpec,
  type Detected,
  type Ecosystem,
  nameIn,
  type Project,
  type RepoFiles,
  relativeTo,
} from './project.ts';

const table = z.record(z.string(), z.unknown()).catch({});
const globs = z.array(z.string());
const manifestSchema = z.object({
  name: z.string().catch(''),
  packageManager: z.string().catch(''),
  scripts: z.record(z.string(), z.string()).catch({}),
  dependencies: table,
  devDependencies: table,
  peerDependencies: table,
  workspaces: z.union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)]).catch([]),
  eslintConfig: z.unknown().optional(),
});

const SCRIPTS = /\.[cm]?[jt]sx?$|\.(vue|svelte|astro)$/;
const TYPE_SCRIPTS = ['typecheck', 'type-check', 'check-types', 'check:types', 'tsc'];
const RUNS_IN_PACKAGES = /\b(turbo|lerna|nx|workspaces|wireit)\b|pnpm .*(-r|--recursive|--filter)\b|\s-ws\b/;
const PNPM_FOR_LOCKFILE: Record<string, string> = { 5: '7', 6: '8', 9: '10' };

/** `since` is the first version that takes these arguments. */
const LINTERS = [
  {
    name: 'eslint',
    dependency: 'eslint',
    since: '6.8',
    settings: /^(eslint\.config\.|\.eslintrc)/,
    check: 'eslint --no-error-on-unmatched-pattern',
    fix: 'eslint --fix',
    files: SCRIPTS,
  },
  {
    name: 'biome',
    dependency: '@biomejs/biome',
    since: '1.9',
    settings: /^\.?biome\.jsonc?$/,
    check: 'biome check --reporter=github --max-diagnostics=none --no-errors-on-unmatched',
    fix: 'biome check --write --no-errors-on-unmatched',
    files: /./,
  },
  {
    name: 'prettier',
    dependency: 'prettier',
    since: '2.1',
    settings: /^(\.prettier(rc|ignore)|prettier\.config\.)/,
    check: 'prettier --check',
    fix: 'prettier --write --ignore-unknown',
    files: /./,
  },
];

interface Manager {
  name: 'npm' | 'pnpm' | 'yarn';
  install: string[];
  /** The command prefix for running an installed program. */
  exec: string;
}

const manifestIn = (files: RepoFiles, folder: string) => files.read(folder, 'package.json', manifestSchema);

function rangesIn(files: RepoFiles, folder: string): Record<string, unknown> {
  const { dependencies, devDependencies, peerDependencies } = manifestIn(files, folder);
  return { ...peerDependencies, ...dependencies, ...devDependencies };
}

const needsOf = (files: RepoFiles, folder: string): string[] => Object.keys(rangesIn(files, folder));

/** A range with no upper bound, such as `latest` or `>=5`, counts as new. */
function startsBelow(range: unknown, version: string): boolean {
  const [, major, minor = '0'] = /^[\^~=v]*(\d+)(?:\.(\d+))?/.exec(String(range)) ?? [];
  return major !== undefined && `${major}.${minor}`.localeCompare(version, 'en', { numeric: true }) < 0;
}

/** pnpm and yarn are installed in the version that the project wants, whatever the worker has. */
function managerOf(files: RepoFiles, root: string): Manager {
  const [, declared, version] =
    /^(npm|pnpm|yarn)@(\d[\w.-]*)/.exec(manifestIn(files, root).packageManager) ?? [];
  const uses = (name: string, lockfile: RegExp): boolean =>
    declared ? declared === name : files.has(root, lockfile);
  const obtain = (spec: string): string => `npm install --global --prefix ~/.local ${spec}`;

  if (uses('pnpm', /^pnpm-(lock|workspace)\.yaml$/)) {
    const format = /^lockfileVersion: '?(\d+)/m.exec(files.text(root, 'pnpm-lock.yaml'))?.[1] ?? '';
    const install = [
      obtain(`pnpm@${version ?? PNPM_FOR_LOCKFILE[format] ?? '10'}`),
      'pnpm install --no-frozen-lockfile',
    ];
    return { name: 'pnpm', install, exec: '' };
  }
  if (uses('yarn', /^yarn\.lock$/)) {
    const isClassic = version
      ? version.startsWith('1.')
      : !files.text(root, 'yarn.lock').includes('__metadata:');
    return isClassic
      ? { name: 'yarn', install: [obtain(`yarn@${version ?? '1'}`), 'yarn install'], exec: '' }
      : {
          name: 'yarn',
          install: [obtain(`@yarnpkg/cli-dist@${version ?? '4'}`), 'yarn install --no-immutable'],
          exec: 'yarn run -T ',
        };
  }
  return { name: 'npm', install: ['npm install --no-audit --no-fund'], exec: '' };
}

function membersOf(files: RepoFiles, root: string): string[] {
  const { packages } = files.read(root, 'pnpm-workspace.yaml', z.object({ packages: globs.catch([]) }));
  const patterns = [...packages, ...manifestIn(files, root).workspaces]
    .map((glob) => glob.replace(/\/+$/, ''))
    .filter(Boolean);
  const ignore = patterns.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const isMember = picomatch(
    patterns.filter((glob) => !glob.startsWith('!')),
    { ignore },
  );
  return files
    .allFoldersWith(/^package\.json$/)
    .filter((folder) => folder !== root && isWithin(folder, root) && isMember(relativeTo(root, folder)));
}

function typeCheckIn(
  files: RepoFiles,
  root: string,
  folder: string,
  manager: Manager,
): CheckSpec | undefined {
  const name = nameIn('tsc', folder);
  const script = TYPE_SCRIPTS.find((candidate) => candidate in manifestIn(files, folder).scripts);
  if (script) return { name, folder, run: `${manager.name} run ${shellWord(script)}` };

  const isInstalled = [root, folder].some((place) => needsOf(files, place).includes('typescript'));
  if (!isInstalled || !files.has(folder, /^tsconfig\.json$/)) return undefined;
  const flag = /"references"\s*:/.test(files.text(folder, 'tsconfig.json')) ? '--build' : '--noEmit';
  return { name, folder, run: `${manager.exec}tsc ${flag} --pretty false` };
}

function scriptIn(files: RepoFiles, folder: string, script: string, manager: Manager): CheckSpec | undefined {
  const body = manifestIn(files, folder).scripts[script];
  if (!body || body.includes('no test specified')) return undefined;
  return {
    name: nameIn(script, folder),
    folder,
    run: `${manager.name} run ${script}`,
    isTest: script === 'test',
  };
}

/** Each linter runs from the package if it is configured there, or else from the workspace root. */
function lintersOf(
  files: RepoFiles,
  root: string,
  folder: string,
  { exec }: Manager,
): Pick<Detected, 'fixers' | 'checks'> {
  const found = LINTERS.flatMap((linter) => {
    const range = rangesIn(files, folder)[linter.dependency] ?? rangesIn(files, root)[linter.dependency];
    const isUsable = range !== undefined && !startsBelow(range, linter.since);
    const home = [folder, root].find((place) => {
      const isNamed = files.text(place, 'package.json').split(linter.name).length > 2;
      return (
        files.has(place, linter.settings) || (isNamed && needsOf(files, place).includes(linter.dependency))
      );
    });
    return isUsable && home ? [{ ...linter, home }] : [];
  });
  return {
    fixers: found.map(({ fix, home, files: pattern }) => ({
      run: `${exec}${fix} {files}`,
      folder: home,
      files: pattern,
    })),
    checks: found.map(({ name, check, home }) => ({
      name: nameIn(name, folder),
      run: `${exec}${check} ${shellPath(relativeTo(home, folder))}`,
      folder: home,
    })),
  };
}

/** Whether a script runs known linters, all of which are already separate checks. */
function isRedundant(script: string, lints: CheckSpec[]): boolean {
  const named = LINTERS.filter(({ name }) => script.split(/\W/).includes(name));
  return named.length > 0 && named.every(({ check }) => lints.some(({ run }) => run.includes(check)));
}

const installsHooks = (script: string): boolean => /husky|hook/.test(script);

function projectAt(files: RepoFiles, root: string): Project {
  const manager = managerOf(files, root);
  const members = membersOf(files, root);
  const packages = [root, ...members].map((folder) => ({
    folder,
    name: manifestIn(files, folder).name,
    needs: needsOf(files, folder),
  }));
  const needsInstall = manager.name !== 'npm' || packages.some(({ needs }) => needs.length > 0);

  return {
    folder: root,
    packages,
    commandsFor(affected) {
      const folders = affected.map(({ folder }) => folder);
      const linters = folders.map((folder) => lintersOf(files, root, folder, manager));
      const atRoot = linters[folders.indexOf(root)]?.checks ?? [];
      const isCovered = ({ folder }: CheckSpec): boolean => folder === root && atRoot.length > 0;

      // A root script that only delegates to the packages is used just for packages without their own.
      const isDelegating = ({ run }: CheckSpec): boolean =>
        RUNS_IN_PACKAGES.test(manifestIn(files, root).scripts[run.split(' ').at(-1) ?? ''] ?? '');
      const each = (find: (folder: string) => CheckSpec | undefined): CheckSpec[] =>
        folders.flatMap((folder) => {
          const check = find(folder) ?? find(root);
          return check && !(folder === root && members.length > 0 && isDelegating(check)) ? check : [];
        });
      const scriptUnless = (script: string, isLeftOut: (body: string) => boolean) => (folder: string) =>
        isLeftOut(manifestIn(files, folder).scripts[script] ?? '')
          ? undefined
          : scriptIn(files, folder, script, manager);
      const lints = [
        ...atRoot,
        ...linters.flatMap(({ checks }) => checks).filter((check) => !isCovered(check)),
      ];
      return {
        setup: needsInstall ? manager.install.map((run) => ({ run, folder: root })) : [],
        fixers: linters.flatMap(({ fixers }) => fixers),
        checks: [
          // The install ran `prepare` on the base. Rerun it, because the tests may load its output.
          ...folders.flatMap((folder) => scriptUnless('prepare', installsHooks)(folder) ?? []),
          ...lints,
          ...each(scriptUnless('lint', (body) => isRedundant(body, lints))),
          ...each((folder) => typeCheckIn(files, root, folder, manager)),
          ...each((folder) => scriptIn(files, folder, 'test', manager)),
        ],
      };
    },
  };
}

export const node: Ecosystem = {
  manifests: /(^|\/)(package\.json|tsconfig\.json|pnpm-(workspace|lock)\.yaml|yarn\.lock)$/,
  sources: SCRIPTS,
  findProjects(files) {
    const folders = files.foldersWith(/^package\.json$/);
    const members = new Set(folders.flatMap((folder) => membersOf(files, folder)));
    // A package.json that only sets the module type is not a project.
    const isProject = (folder: string): boolean =>
      /"(scripts|\w*[dD]ependencies|workspaces)"/.test(files.text(folder, 'package.json')) ||
      files.has(folder, /^pnpm-workspace\.yaml$/);
    return folders
      .filter((folder) => !members.has(folder) && isProject(folder))
      .map((folder) => projectAt(files, folder));
  },
};
