import { shellPath } from '../../../system/shell.ts';
import type { RepoFiles } from '../files.ts';
import { type CheckSpec, type Detected, nameIn, relativeTo } from '../project.ts';
import type { Manager } from './managers.ts';
import { needsOf, rangesIn } from './manifest.ts';

export const SCRIPTS = /\.[cm]?[jt]sx?$|\.(vue|svelte|astro)$/;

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

/** A range with no upper bound, such as `latest` or `>=5`, counts as new. */
function startsBelow(range: unknown, version: string): boolean {
  const [, major, minor = '0'] = /^[\^~=v]*(\d+)(?:\.(\d+))?/.exec(String(range)) ?? [];
  return major !== undefined && `${major}.${minor}`.localeCompare(version, 'en', { numeric: true }) < 0;
}

/** Each linter runs from the package if it is configured there, or else from the workspace root. */
export function lintersOf(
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
export function isRedundant(script: string, lints: CheckSpec[]): boolean {
  const named = LINTERS.filter(({ name }) => script.split(/\W/).includes(name));
  return named.length > 0 && named.every(({ check }) => lints.some(({ run }) => run.includes(check)));
}
