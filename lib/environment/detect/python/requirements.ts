import { posix } from 'node:path';
import { valuesOf, wordsOf } from '../ci/shell.ts';
import { type CiTesting, commandOf } from '../ci/testing.ts';
import { anyTable, type RepoFiles } from '../files.ts';
import { relativeTo } from '../project.ts';
import { nameOf, pyprojectIn, toolList } from './pyproject.ts';
import { toxSetting } from './tox.ts';

const REQUIREMENTS = /^((dev|tests?)[-_])?requirements([-_.](dev|tests?|testing|lint))?\.txt$/;
export const FOR_DEVELOPERS = /^(dev|develop|development|tests?|testing|lint|linting|typing)$/;
const PIP_INSTALL = /^(uv |\S*python[\d.]* -m )?pip3? install /;
const WITH_VALUE =
  /^(-[rcif]|--(requirement|constraint|group|python|(extra-)?index-url|find-links|(no|only)-binary|upgrade-strategy))$/;
/** These run CI itself, or report to other services. */
const NOT_FOR_TESTS =
  /^(pip|uv|poetry.*|pipenv|pipx|pdm|hatch|flit|tox.*|nox|virtualenv|build|twine|codecov|coveralls|pre-commit)$/;

/** What is asked for beside a project's own dependencies. */
export interface Wanted {
  files: string[];
  extras: string[];
  groups: string[];
  packages: string[];
}

export function requirementFiles(files: RepoFiles, folder: string): string[] {
  const inFolder = (name: RegExp): string[] => files.namesIn(posix.join(folder, 'requirements'), name);
  const forChecks = inFolder(/^(base|common|main|tests?|testing|lint|typing)\.txt$/);
  // If there are test requirements, dev.txt usually adds only tools for docs and releases.
  const chosen = forChecks.some((name) => name.startsWith('test'))
    ? forChecks
    : [...forChecks, ...inFolder(/^(dev|development|local)\.txt$/)];
  // A file that only points into that folder is there for a hosting service.
  const isPointer = (name: string): boolean =>
    chosen.length > 0 && /^-r *requirements\/\S+$/.test(files.text(folder, name).replace(/#.*/g, '').trim());
  return [
    ...files.namesIn(folder, REQUIREMENTS).filter((name) => !isPointer(name)),
    ...['test/requirements.txt', 'tests/requirements.txt'].filter((path) => files.exists(folder, path)),
    ...chosen.map((name) => `requirements/${name}`),
  ];
}

/** Reads the arguments of `pip install`, given in the folder `from`. Addresses and other indexes are left out. */
function wantedBy(files: RepoFiles, folder: string, from: string, words: string[]): Wanted {
  const plain = words.filter(
    (word, index) => !word.startsWith('-') && !WITH_VALUE.test(words[index - 1] ?? ''),
  );
  const own = nameOf(pyprojectIn(files, folder).project?.name ?? '');
  const isPackage = (word: string): boolean =>
    /^[a-z\d][\w.-]*(\[[\w, -]+\])? *([<>=!~;][^$`@/]*)?$/i.test(word) &&
    !files.exists(from, `${word}/pyproject.toml`) &&
    !/\.(whl|gz|txt)$/.test(word) &&
    !NOT_FOR_TESTS.test(nameOf(word)) &&
    nameOf(word) !== own;
  return {
    files: valuesOf(words, /^(-r|--requirement)$/)
      .filter((path) => files.exists(from, path))
      .map((path) => relativeTo(folder, posix.join(from, path))),
    extras: plain.flatMap((word) => /^\.\/?\[([\w, -]+)\]$/.exec(word)?.[1]?.split(/[, ]+/) ?? []),
    groups: valuesOf(words, /^--group$/),
    packages: plain.filter(isPackage),
  };
}

/** What CI installs before the tests, and what tox would. */
export function wantedByCi(files: RepoFiles, folder: string, { earlier }: CiTesting): Wanted {
  const ofCi = earlier
    .filter(({ run, isConditional }) => PIP_INSTALL.test(run) && !isConditional)
    .map((step) => wantedBy(files, folder, step.folder, wordsOf(commandOf(step).replace(PIP_INSTALL, ''))));
  const deps = toxSetting(files, folder, 'deps').flatMap((line) =>
    line.startsWith('-') ? line.replace(/^-(\w)\s*/, '-$1 ').split(/\s+/) : line,
  );
  const listed = (key: string): string[] =>
    toxSetting(files, folder, key)
      .flatMap((line) => line.split(/[, ]+/))
      .filter((name) => /^[\w-]+$/.test(name));
  const ofTox = wantedBy(files, folder, folder, deps);
  const all = [
    ...ofCi,
    { ...ofTox, extras: [...ofTox.extras, ...listed('extras')], groups: listed('dependency_groups') },
  ];
  const each = (key: keyof Wanted): string[] => [...new Set(all.flatMap((one) => one[key]))];
  return { files: each('files'), extras: each('extras'), groups: each('groups'), packages: each('packages') };
}

/** The requirements of dependency groups, with those of the groups that they include. */
export function requirementsOfGroups(files: RepoFiles, folder: string, names: string[]): string[] {
  const groups = pyprojectIn(files, folder)['dependency-groups'];
  const chosen = new Set(
    Object.keys(groups).filter((name) => FOR_DEVELOPERS.test(name) || names.includes(name)),
  );
  const found: string[] = [];
  for (const name of chosen) {
    for (const entry of [groups[name] ?? []].flat()) {
      if (typeof entry === 'string') found.push(entry);
      else chosen.add(String(anyTable.parse(entry)['include-group']));
    }
  }
  return found;
}

/** The test requirements that setuptools, Hatch, PDM and Rye each keep in a place of their own. */
export function requirementsOfTools(files: RepoFiles, folder: string): string[] {
  const ofSetuptools =
    /tests_require\s*=\s*\[((?:"[^"]*"|'[^']*'|[^\]"'])*)\]/.exec(files.text(folder, 'setup.py'))?.[1] ?? '';
  const places = [
    ...['default', 'test', 'hatch-test'].flatMap((name) => [
      `hatch.envs.${name}.dependencies`,
      `hatch.envs.${name}.extra-dependencies`,
    ]),
    ...['dev', 'test', 'tests', 'testing'].map((name) => `pdm.dev-dependencies.${name}`),
    'rye.dev-dependencies',
    'uv.dev-dependencies',
  ];
  const listed = [
    ...[...ofSetuptools.matchAll(/(["'])(.*?)\1/g)].map(([, , requirement = '']) => requirement),
    ...places.flatMap((place) => toolList(files, folder, place)),
  ];
  return wantedBy(files, folder, folder, listed).packages;
}
