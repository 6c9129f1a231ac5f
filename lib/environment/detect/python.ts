import { posix } from 'node:path';
import { z } from 'zod';
import { isWithin } from '../../system/paths.ts';
import { shellPath, shellWord } from '../../system/shell.ts';
import { type Detected, type Ecosystem, nameIn, type RepoFiles } from './project.ts';

const MARKERS =
  /^(pyproject\.toml|setup\.(py|cfg)|manage\.py|requirements[\w-]*\.txt|pytest\.ini|tox\.ini|\.?ruff\.toml|\.?mypy\.ini)$/;
const REQUIREMENTS = /^((dev|tests?)[-_])?requirements([-_](dev|tests?|testing|lint))?\.txt$/;
const FOR_DEVELOPERS = /^(dev|develop|development|tests?|testing|lint|linting|typing)$/;
const SOURCES = /\.pyi?$/;

const table = z.record(z.string(), z.unknown()).catch({});
const pyprojectSchema = z.object({
  project: z
    .object({ dependencies: z.array(z.string()).catch([]), 'optional-dependencies': table })
    .optional(),
  'build-system': z.unknown().optional(),
  'dependency-groups': table,
  tool: table,
});

function requirementFiles(files: RepoFiles, folder: string): string[] {
  const inFolder = (name: RegExp): string[] => files.namesIn(posix.join(folder, 'requirements'), name);
  const forChecks = inFolder(/^(base|common|main|tests?|testing|lint|typing)\.txt$/);
  // If there are test requirements, dev.txt usually adds only tools for docs and releases.
  const chosen = forChecks.some((name) => name.startsWith('test'))
    ? forChecks
    : [...forChecks, ...inFolder(/^dev\.txt$/)];
  const ofTests = ['test', 'tests'].filter((name) =>
    files.has(posix.join(folder, name), /^requirements\.txt$/),
  );
  return [
    ...files.namesIn(folder, REQUIREMENTS),
    ...ofTests.map((name) => `${name}/requirements.txt`),
    ...chosen.map((name) => `requirements/${name}`),
  ];
}

function installCommands(files: RepoFiles, folder: string): string[] {
  if (files.has(folder, /^uv\.lock$/)) return [...withOwnEnvironment('uv'), 'uv sync --all-extras --inexact'];
  const pyproject = files.read(folder, 'pyproject.toml', pyprojectSchema);
  if (files.has(folder, /^poetry\.lock$/) || 'poetry' in pyproject.tool)
    return [...withOwnEnvironment('poetry'), 'poetry install --all-extras'];

  const extras = Object.entries(pyproject.project?.['optional-dependencies'] ?? {}).filter(([name]) =>
    FOR_DEVELOPERS.test(name),
  );
  const groups = Object.entries(pyproject['dependency-groups']).filter(([name]) => FOR_DEVELOPERS.test(name));
  const hasSetupScript = files.has(folder, /^setup\.py$/);
  const hasSources = files.paths.some((path) => path.startsWith(folder === '.' ? 'src/' : `${folder}/src/`));
  // pip only warns of an extra that a project lacks.
  const itself = hasSetupScript ? "-e '.[test,tests,testing]'" : '-e .';
  const isPackage = hasSetupScript || (pyproject.project && (pyproject['build-system'] || hasSources));
  const listed = [
    ...(isPackage ? [] : (pyproject.project?.dependencies ?? [])),
    ...[...extras, ...groups].flatMap(([, list]) => list),
  ];
  const wanted = [
    ...(isPackage ? [itself] : []),
    ...requirementFiles(files, folder).map((name) => `-r ${shellPath(name)}`),
    ...listed.filter((entry): entry is string => typeof entry === 'string').map(shellWord),
  ];
  return wanted.length > 0 ? [`pip install ${wanted.join(' ')}`] : [];
}

/** An installer must not share the project's environment, whose versions it may change. */
function withOwnEnvironment(tool: string): string[] {
  return [
    `python3 -m venv ~/${tool} && ~/${tool}/bin/pip install ${tool} && ln -sf ~/${tool}/bin/${tool} .venv/bin/`,
  ];
}

function hasTests(files: RepoFiles, folder: string): boolean {
  return files.paths.some(
    (path) => isWithin(path, folder) && /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path),
  );
}

function projectFolders(files: RepoFiles): string[] {
  // A module may be named setup.py too.
  const isModule = (folder: string): boolean =>
    files.has(folder, /^__init__\.py$/) && files.namesIn(folder, MARKERS).join() === 'setup.py';
  const marked = files
    .foldersWith(MARKERS)
    .filter(
      (folder) =>
        !isModule(folder) && files.paths.some((path) => isWithin(path, folder) && SOURCES.test(path)),
    );
  const isBare = marked.length === 0 && files.has('.', SOURCES) && hasTests(files, '.');
  return isBare ? ['.'] : marked;
}

function commandsIn(files: RepoFiles, folder: string): Omit<Detected, 'lockers'> {
  const settings = [
    files.text(folder, ...files.namesIn(folder, MARKERS)),
    files.text('.', '.pre-commit-config.yaml'),
    ...files.namesIn(folder, MARKERS),
  ].join('\n');
  const uses = (tool: string): boolean => new RegExp(`(^|["'[.]|id: )${tool}\\b`, 'm').test(settings);

  const isDjango = files.has(folder, /^manage\.py$/) && !uses('pytest');
  const tools = [
    ...['ruff', 'mypy'].filter(uses),
    ...(hasTests(files, folder) && !isDjango ? ['pytest'] : []),
  ];
  const ruffFormats = !/\[tool\.(black|yapf|autopep8)\]|id: (black|yapf)/.test(settings);
  const mypyTarget = /^files *=/m.test(settings) ? '' : ' .';

  const commands = [
    {
      tool: 'ruff',
      name: 'ruff',
      run: 'ruff check --no-fix --output-format=concise',
      fix: 'ruff check --fix --force-exclude',
    },
    ...(ruffFormats
      ? [
          {
            tool: 'ruff',
            name: 'ruff format',
            run: 'ruff format --check',
            fix: 'ruff format --force-exclude',
          },
        ]
      : []),
    { tool: 'mypy', name: 'mypy', run: `mypy --no-pretty${mypyTarget}` },
    {
      tool: 'pytest',
      name: 'pytest',
      run: 'python -m pytest -q -rfE --tb=short --continue-on-collection-errors',
    },
    { tool: 'django', name: 'django test', run: 'python manage.py test --noinput' },
  ].filter(({ tool }) => tools.includes(tool) || (tool === 'django' && isDjango));

  // A tool that the project's own requirements have installed keeps its version.
  const setup = [
    'python3 -m venv .venv',
    ...installCommands(files, folder),
    ...(tools.length > 0 ? [`pip install ${tools.join(' ')}`] : []),
  ];
  return {
    setup: setup.map((run) => ({ run, folder })),
    fixers: commands.flatMap(({ fix }) => (fix ? { run: `${fix} {files}`, folder, files: SOURCES } : [])),
    checks: commands.map(({ tool, name, run }) => ({
      name: nameIn(name, folder),
      run,
      folder,
      isTest: ['pytest', 'django'].includes(tool),
    })),
  };
}

export const python: Ecosystem = {
  manifests:
    /(^|\/)(pyproject\.toml|setup\.(py|cfg)|[\w-]*requirements[\w-]*\.txt|tox\.ini|\.?mypy\.ini|\.pre-commit-config\.yaml)$/,
  sources: SOURCES,
  isNested: true,
  findProjects: (files) =>
    projectFolders(files).map((folder) => ({
      folder,
      packages: [{ folder, name: folder, needs: [] }],
      commandsFor: () => commandsIn(files, folder),
    })),
};
