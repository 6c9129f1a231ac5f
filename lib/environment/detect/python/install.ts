import { shellPath, shellWord } from '../../../system/shell.ts';
import { wordsOf } from '../ci/shell.ts';
import { type CiTesting, optionsOf } from '../ci/testing.ts';
import type { RepoFiles } from '../files.ts';
import { pyprojectIn, toolSetting } from './pyproject.ts';
import {
  FOR_DEVELOPERS,
  requirementFiles,
  requirementsOfGroups,
  requirementsOfTools,
  wantedByCi,
} from './requirements.ts';

export interface Installer {
  /** Installs the tool itself. */
  obtain?: string;
  install: string[];
  /** Updates the lockfile, and installs. */
  lock: string[];
  verify?: string;
}

/** An installer must not share the project's environment, whose versions it may change. */
function obtain(tool: string, spec = tool): string {
  return `python3 -m venv ~/${tool} && ~/${tool}/bin/pip install ${shellWord(spec)} && ln -sf ~/${tool}/bin/${tool} .venv/bin/`;
}

/** The extras and groups that CI's own calls of an installer choose. */
function chosenInCi({ steps, job }: CiTesting, call: RegExp, withValue: RegExp): string[] {
  // `steps` has lost the `uv run` that may name them.
  const calls = [...steps, ...(job?.steps ?? [])].filter(({ run }) => call.test(run));
  return [
    ...new Set(calls.flatMap(({ run }) => optionsOf(wordsOf(run), withValue, /^--all-(extras|groups)$/))),
  ];
}

function uv(files: RepoFiles, folder: string, ci: CiTesting): Installer {
  const pyproject = pyprojectIn(files, folder);
  const ofCi = chosenInCi(ci, /^uv (sync|run) /, /^--(extra|group)$/);
  const named = (kind: string, names: object = {}): string[] =>
    Object.keys(names)
      .filter((name) => FOR_DEVELOPERS.test(name))
      .map((name) => `--${kind} ${name}`);
  const hasConflicts = toolSetting(files, folder, 'uv.conflicts') !== undefined;
  const extras = ofCi.some((option) => option.includes('-extra'))
    ? []
    : hasConflicts
      ? named('extra', pyproject.project?.['optional-dependencies'])
      : ['--all-extras'];
  const all = [...new Set([...ofCi, ...extras, ...named('group', pyproject['dependency-groups'])])];
  const options = all.filter((option) => !all.includes(`--all-${/^--(extra|group)\b/.exec(option)?.[1]}s`));
  const sync = ['uv sync --python .venv/bin/python --all-packages --inexact', ...options].join(' ');
  return {
    obtain: obtain('uv'),
    install: [sync],
    lock: [sync],
    verify: files.exists(folder, 'uv.lock') ? 'uv lock --check --python .venv/bin/python' : undefined,
  };
}

function poetry(files: RepoFiles, folder: string, ci: CiTesting): Installer {
  const lockfile = files.text(folder, 'poetry.lock');
  // Poetry 2 would rewrite an older lockfile in its own format.
  const isOld = /^lock-version = "(1\.|2\.0)/m.test(lockfile);
  const groups = chosenInCi(ci, /^poetry (install|sync)\b/, /^--with$/).filter(
    (one) => one !== '--all-extras',
  );
  const noRoot = ci.steps.some(({ run }) => /^poetry install .*--no-root/.test(run)) ? ['--no-root'] : [];
  const install = ['poetry install --all-extras', ...groups, ...noRoot].join(' ');
  return {
    obtain: obtain('poetry', isOld ? 'poetry<2' : 'poetry'),
    install: [install],
    lock: [isOld ? 'poetry lock --no-update' : 'poetry lock', install],
    verify: lockfile ? 'poetry check --lock' : undefined,
  };
}

function pipenv(files: RepoFiles, folder: string): Installer {
  const isLocked = files.exists(folder, 'Pipfile.lock');
  const install = isLocked ? 'pipenv install --dev' : 'pipenv install --dev --skip-lock';
  return {
    obtain: obtain('pipenv'),
    install: [isLocked ? 'pipenv sync --dev' : install],
    lock: [install],
    verify: isLocked ? 'pipenv verify' : undefined,
  };
}

function pip(files: RepoFiles, folder: string, ci: CiTesting): Installer {
  const pyproject = pyprojectIn(files, folder);
  const ofCi = wantedByCi(files, folder, ci);
  const extras = Object.entries(pyproject.project?.['optional-dependencies'] ?? {}).filter(
    ([name]) => FOR_DEVELOPERS.test(name) || ofCi.extras.includes(name),
  );
  const hasSetupScript =
    files.exists(folder, 'setup.py') || /^\[options\]/m.test(files.text(folder, 'setup.cfg'));
  const hasSources = files.paths.some((path) => path.startsWith(folder === '.' ? 'src/' : `${folder}/src/`));
  const hasTestExtra = /["']test(s|ing)?["'] *:|^test(s|ing)? *=/m.test(
    files.text(folder, 'setup.py', 'setup.cfg'),
  );
  // pip only warns of an extra that a project lacks.
  const guessed = new Set([
    ...(hasTestExtra ? ['test', 'tests', 'testing'] : ['test', 'dev']),
    ...ofCi.extras,
  ]);
  const itself = hasSetupScript ? `-e ${shellWord(`.[${[...guessed].join()}]`)}` : '-e .';
  const isPackage = hasSetupScript || (pyproject.project && (pyproject['build-system'] || hasSources));
  const listed = [
    ...(isPackage ? [] : (pyproject.project?.dependencies ?? [])),
    ...extras.flatMap(([, list]) => list),
    ...requirementsOfGroups(files, folder, ofCi.groups),
  ];
  const wanted = new Set([
    ...(isPackage ? [itself] : []),
    ...[...requirementFiles(files, folder), ...ofCi.files].map((name) => `-r ${shellPath(name)}`),
    ...listed.filter((entry): entry is string => typeof entry === 'string').map(shellWord),
  ]);
  // Apart, so that a version that CI names replaces a pinned one and does not conflict with it.
  const further = new Set([...requirementsOfTools(files, folder), ...ofCi.packages].map(shellWord));
  const install = [wanted, further].flatMap((list) =>
    list.size > 0 ? `pip install ${[...list].join(' ')}` : [],
  );
  return { install, lock: install };
}

export function installerOf(files: RepoFiles, folder: string, ci: CiTesting): Installer {
  // pip would ask PyPI for a package that these settings take from the repository.
  const hasLocalSources = ['uv.workspace', 'uv.sources'].some((path) => toolSetting(files, folder, path));
  if (files.exists(folder, 'uv.lock') || hasLocalSources) return uv(files, folder, ci);
  if (files.exists(folder, 'poetry.lock') || toolSetting(files, folder, 'poetry'))
    return poetry(files, folder, ci);
  return files.exists(folder, 'Pipfile') ? pipenv(files, folder) : pip(files, folder, ci);
}
