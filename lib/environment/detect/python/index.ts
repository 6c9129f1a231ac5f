import { posix } from 'node:path';
import picomatch from 'picomatch';
import { isWithin } from '../../../system/paths.ts';
import type { CiTesting } from '../ci/testing.ts';
import type { RepoFiles } from '../files.ts';
import {
  type Commands,
  type Ecosystem,
  type Needs,
  nameIn,
  type Package,
  type Project,
  relativeTo,
} from '../project.ts';
import { pythonRange } from '../runtimes.ts';
import { packagesOfDependencies } from '../system-packages.ts';
import { installerOf } from './install.ts';
import { nameOf, pyprojectIn, toolList, toolSetting } from './pyproject.ts';
import { requirementFiles, wantedByCi } from './requirements.ts';
import { RUNNER, testsIn } from './tests.ts';
import { requiredVariables } from './variables.ts';

const MARKERS =
  /^(pyproject\.toml|setup\.(py|cfg)|manage\.py|Pipfile|requirements[\w-]*\.txt|pytest\.ini|tox\.ini|\.?ruff\.toml|\.?mypy\.ini)$/;
const SOURCES = /\.pyi?$/;

/** pytest does not start if its settings use a plugin that is missing. */
const PYTEST_PLUGINS = {
  'pytest-cov': /addopts(?:.|\n[ \t])*?--cov\b/,
  'pytest-xdist': /addopts(?:.|\n[ \t])*?[\s"'](-n|--numprocesses)[ ="']/,
  'pytest-asyncio': /^asyncio_mode *=/m,
};

function projectFolders(files: RepoFiles): string[] {
  // A module may be named setup.py or manage.py too.
  const isModule = (folder: string): boolean =>
    files.has(folder, /^__init__\.py$/) &&
    /^(setup|manage)\.py$/.test(files.namesIn(folder, MARKERS).join()) &&
    (folder !== '.' || !files.exists(folder, 'manage.py'));
  const marked = files
    .foldersWith(MARKERS)
    .filter(
      (folder) =>
        !isModule(folder) && files.paths.some((path) => isWithin(path, folder) && SOURCES.test(path)),
    );
  const hasTests =
    files.has('.', /^tests\.py$/) ||
    files.paths.some((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  return marked.length === 0 && files.has('.', SOURCES) && hasTests ? ['.'] : marked;
}

/** The members of a uv workspace, which share its lockfile and its environment. */
function membersOf(files: RepoFiles, root: string): string[] {
  const [members = [], ignore] = ['members', 'exclude'].map((key) =>
    toolList(files, root, `uv.workspace.${key}`)
      .map((glob) => glob.replace(/\/+$/, ''))
      .filter(Boolean),
  );
  const isMember = picomatch(members, { ignore });
  return files
    .allFoldersWith(/^pyproject\.toml$/)
    .filter((folder) => folder !== root && isWithin(folder, root) && isMember(relativeTo(root, folder)));
}

function settingsIn(files: RepoFiles, folder: string): string {
  const names = files.namesIn(folder, MARKERS);
  return [files.text(folder, ...names), files.text('.', '.pre-commit-config.yaml'), ...names].join('\n');
}

const uses = (settings: string, tool: string): boolean =>
  new RegExp(`(^|["'[.]|id: )${tool}\\b`, 'm').test(settings);

/** The version that pre-commit runs, unless the project's own requirements fix one. */
function pinOf(files: RepoFiles, folder: string, tool: string): string | undefined {
  const own = files.text(
    folder,
    'pyproject.toml',
    'uv.lock',
    'poetry.lock',
    ...requirementFiles(files, folder),
  );
  if (new RegExp(`^name = "${tool}"|\\b${tool} *[=~]=`, 'm').test(own)) return undefined;
  const hooks = files.text('.', '.pre-commit-config.yaml').split(/^(?= *- +(?:repo|rev):)/m);
  const hook = hooks.find((entry) => new RegExp(`repo:.*/(${tool}-pre-commit|mirrors-${tool})`).test(entry));
  return /rev:.*?\bv?(\d+\.\d+(\.\d+)?)\b/.exec(hook ?? '')?.[1];
}

function lintersIn(files: RepoFiles, folder: string): Pick<Commands, 'fixers' | 'checks'> {
  const settings = settingsIn(files, folder);
  // These releases have no formatter, and their usual output is the concise one.
  const isOldRuff = /^0\.[01]\./.test(pinOf(files, folder, 'ruff') ?? '');
  const ruffFormats = !isOldRuff && !/\[tool\.(black|yapf|autopep8)\]|id: (black|yapf)/.test(settings);
  const linters = [
    {
      name: 'ruff',
      run: `ruff check --no-fix ${isOldRuff ? '.' : '--output-format=concise'}`,
      fix: 'ruff check --fix --force-exclude',
    },
    ...(ruffFormats
      ? [{ name: 'ruff format', run: 'ruff format --check', fix: 'ruff format --force-exclude' }]
      : []),
    { name: 'mypy', run: `mypy --no-pretty${/^files *=/m.test(settings) ? '' : ' .'}` },
  ].filter(({ name }) => uses(settings, name.replace(/ .*/, '')));
  return {
    fixers: linters.flatMap(({ fix }) => (fix ? { run: `${fix} {files}`, folder, files: SOURCES } : [])),
    checks: linters.map(({ name, run }) => ({ name: nameIn(name, folder), run, folder, isTest: false })),
  };
}

function needsOf(files: RepoFiles, root: string, folders: string[], ci: CiTesting): Needs {
  const stated = folders.flatMap((folder) => [
    pyprojectIn(files, folder).project?.['requires-python'],
    toolSetting(files, folder, 'poetry.dependencies.python'),
    /python_requires\s*=\s*["']?([^"'\n]+)/.exec(files.text(folder, 'setup.py', 'setup.cfg'))?.[1],
    /^python_(?:full_)?version *= *["'](\d\.\d+)/m.exec(files.text(folder, 'Pipfile'))?.[1],
  ]);
  const ofCi = wantedByCi(files, root, ci);
  const lists = [...requirementFiles(files, root), ...ofCi.files];
  const included = lists.flatMap((list) =>
    [...files.text(root, list).matchAll(/^-r *(\S+)/gm)].map(([, path = '']) => posix.join(list, '..', path)),
  );
  const dependencies = [
    ...folders.map((folder) => files.text(folder, 'pyproject.toml', 'setup.py', 'setup.cfg', 'Pipfile')),
    files.text(root, ...lists, ...included),
    ...ofCi.packages,
  ].join('\n');
  const names = [...dependencies.matchAll(/(?:^ *|["'])([\w.-]+)(?![\w.-]|\[[^\]]*binary)/gm)].map(
    ([, name = '']) => nameOf(name),
  );
  return {
    runtimes: {
      python: stated.map((one) =>
        typeof one === 'string' ? one.split('||').map(pythonRange).join(' || ') : undefined,
      ),
    },
    packages: packagesOfDependencies('pypi', names),
    env: requiredVariables(files, root),
    dependencies,
  };
}

function packageIn(files: RepoFiles, folder: string): Package {
  const { project } = pyprojectIn(files, folder);
  return {
    folder,
    name: nameOf(project?.name ?? '') || folder,
    needs: project?.dependencies.map(nameOf) ?? [],
  };
}

function projectAt(files: RepoFiles, root: string): Project {
  const folders = [root, ...membersOf(files, root)];
  const testsOf = (folder: string, ci: CiTesting) => {
    const inner = folders.filter((other) => other !== folder && isWithin(other, folder));
    return testsIn(files, folder, inner, uses(settingsIn(files, folder), 'pytest'), ci) ?? [];
  };
  return {
    folder: root,
    packages: folders.map((folder) => packageIn(files, folder)),
    needs: (ci) => needsOf(files, root, folders, ci),
    commandsFor(affected, ci) {
      const { obtain, install, lock, verify } = installerOf(files, root, ci);
      const atRoot = lintersIn(files, root);
      const lintersOf = (places: string[]) =>
        atRoot.checks.length > 0 ? [atRoot] : places.map((folder) => lintersIn(files, folder));
      const linters = lintersOf(affected.map(({ folder }) => folder));
      // The set-up is the same whichever packages a change affects.
      const all = [
        ...lintersOf(folders).flatMap(({ checks }) => checks),
        ...folders.flatMap((folder) => testsOf(folder, ci)),
      ];
      // A tool that the project's own requirements have installed keeps its version.
      const tools = ['ruff', 'mypy', 'pytest']
        .filter((tool) => all.some(({ name }) => name.startsWith(tool)))
        .map((tool) => [tool, pinOf(files, root, tool)].filter(Boolean).join('=='));
      const settings = tools.includes('pytest')
        ? files.text(root, 'pyproject.toml', 'pytest.ini', 'setup.cfg', 'tox.ini')
        : '';
      tools.push(
        ...Object.entries(PYTEST_PLUGINS).flatMap(([name, sign]) => (sign.test(settings) ? name : [])),
      );
      const setup = [
        'python3 -m venv .venv',
        obtain,
        ...install,
        tools.length > 0 && `pip install ${tools.join(' ')}`,
      ];
      return {
        setup: setup.flatMap((run) => (run ? { run, folder: root } : [])),
        lockers: lock.map((run) => ({ run, folder: root })),
        lockCheck: verify ? { run: verify } : undefined,
        fixers: linters.flatMap(({ fixers }) => fixers),
        checks: [
          ...linters.flatMap(({ checks }) => checks),
          ...affected.flatMap(({ folder }) => testsOf(folder, ci)),
        ],
      };
    },
  };
}

export const python: Ecosystem = {
  name: 'python',
  manifests:
    /(^|\/)(pyproject\.toml|setup\.(py|cfg)|manage\.py|pytest\.ini|Pipfile|([\w-]*requirements[\w.-]*|requirements\/[^/]+)\.txt|tox\.(ini|toml)|(uv|poetry)\.lock|\.?mypy\.ini|\.pre-commit-config\.yaml)$/,
  sources: SOURCES,
  runner: RUNNER,
  isNested: true,
  findProjects(files) {
    const folders = projectFolders(files);
    const members = new Set(folders.flatMap((folder) => membersOf(files, folder)));
    return folders.filter((folder) => !members.has(folder)).map((folder) => projectAt(files, folder));
  },
};
