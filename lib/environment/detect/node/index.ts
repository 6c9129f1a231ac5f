import picomatch from 'picomatch';
import { z } from 'zod';
import { isWithin } from '../../../system/paths.ts';
import { shellWord } from '../../../system/shell.ts';
import type { RepoFiles } from '../files.ts';
import { type CheckSpec, type Ecosystem, nameIn, type Project, relativeTo } from '../project.ts';
import { loosened } from '../runtimes.ts';
import { packagesOfDependencies } from '../system-packages.ts';
import { isRedundant, lintersOf, SCRIPTS } from './linters.ts';
import { type Manager, managerOf } from './managers.ts';
import { globs, manifestIn, needsOf } from './manifest.ts';
import { ciTests, pretestSetup, RUNNER, testScriptIn } from './tests.ts';

const TYPE_SCRIPTS = ['typecheck', 'type-check', 'check-types', 'check:types', 'tsc'];
const RUNS_IN_PACKAGES = /\b(turbo|lerna|nx|workspaces|wireit)\b|pnpm .*(-r|--recursive|--filter)\b|\s-ws\b/;

/** These would download MongoDB in the middle of a test. They take the path of one that is there. */
const DOWNLOADS_MONGOD = /^mongodb-memory-server|^@shelf\/jest-mongodb$/;
const LINK_MONGOD = 'mkdir -p node_modules && ln -sf "$(command -v mongod)" node_modules/.mongod';
const MONGOD_VARIABLES = {
  MONGOMS_DISABLE_POSTINSTALL: '1',
  MONGOMS_SYSTEM_BINARY: 'node_modules/.mongod',
  MONGOMS_SYSTEM_BINARY_VERSION_CHECK: '0',
};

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
  if (!manifestIn(files, folder).scripts[script]) return undefined;
  return { name: nameIn(script, folder), folder, run: `${manager.name} run ${script}` };
}

const installsHooks = (script: string): boolean => /husky|hook/.test(script);

function projectAt(files: RepoFiles, root: string): Project {
  const members = membersOf(files, root);
  const packages = [root, ...members].map((folder) => ({
    folder,
    name: manifestIn(files, folder).name,
    needs: needsOf(files, folder),
  }));
  const dependencies = packages.flatMap(({ needs }) => needs);
  const withMongod = packages.filter(({ needs }) => needs.some((name) => DOWNLOADS_MONGOD.test(name)));

  return {
    folder: root,
    packages,
    needs(ci) {
      const manager = managerOf(files, root, ci);
      const { engines, volta, scripts } = manifestIn(files, root);
      const usesBun =
        manager.name === 'bun' || Object.values(scripts).some((body) => /^bun test\b/.test(body));
      const node = [engines.node, volta.node].map((range) => range && loosened('node', range));
      return {
        runtimes: { node: [manager.node, ...node], ...(usesBun && { bun: [manager.bun] }) },
        packages: [
          ...packagesOfDependencies('npm', dependencies),
          ...(withMongod.length > 0 ? ['mongodb'] : []),
        ],
        env: withMongod.length > 0 ? MONGOD_VARIABLES : {},
        dependencies: JSON.stringify(dependencies),
      };
    },
    commandsFor(affected, ci) {
      const manager = managerOf(files, root, ci);
      // A change may add the first dependency.
      const editsManifest = files.changed.some(
        (path) => isWithin(path, root) && /(^|\/)package\.json$/.test(path),
      );
      const needsInstall = manager.name !== 'npm' || dependencies.length > 0 || editsManifest;
      const folders = affected.map(({ folder }) => folder);
      const linters = folders.map((folder) => lintersOf(files, root, folder, manager));
      const atRoot = linters[folders.indexOf(root)]?.checks ?? [];
      const isCovered = ({ folder }: CheckSpec): boolean => folder === root && atRoot.length > 0;

      // A root script that only delegates to the packages is used just for packages without their own.
      const isDelegating = ({ run, isTest }: CheckSpec): boolean =>
        RUNS_IN_PACKAGES.test(
          manifestIn(files, root).scripts[isTest ? 'test' : (run.split(' ').at(-1) ?? '')] ?? '',
        );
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
      const scripted = each((folder) => testScriptIn(files, folder, manager));
      // CI tests a workspace as a whole, and its packages' own scripts let a change test fewer.
      const ofCi = members.length > 0 && scripted.length > 0 ? [] : ciTests(files, root, manager, ci);
      const install = { run: manager.install, folder: root };
      return {
        setup: [
          ...(manager.obtain ? [{ run: manager.obtain, folder: root }] : []),
          ...(needsInstall ? [install] : []),
          ...withMongod.map(({ folder }) => ({ run: LINK_MONGOD, folder })),
          ...packages.flatMap(({ folder }) => pretestSetup(files, folder)),
        ],
        lockers: [install],
        lockCheck: manager.verify ? { run: manager.verify } : undefined,
        fixers: linters.flatMap(({ fixers }) => fixers),
        checks: [
          // The install ran `prepare` on the base. Rerun it, because the tests may load its output.
          ...folders.flatMap((folder) => scriptUnless('prepare', installsHooks)(folder) ?? []),
          ...lints,
          ...each(scriptUnless('lint', (body) => isRedundant(body, lints))),
          ...each((folder) => typeCheckIn(files, root, folder, manager)),
          ...(ofCi.length > 0 ? ofCi : scripted),
        ],
      };
    },
  };
}

export const node: Ecosystem = {
  name: 'node',
  runner: RUNNER,
  repeatsTestStep: true,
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
