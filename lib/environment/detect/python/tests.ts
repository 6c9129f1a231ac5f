import { isWithin } from '../../../system/paths.ts';
import { shellPath, shellWord } from '../../../system/shell.ts';
import { folderFrom } from '../ci/shell.ts';
import { type CiTesting, optionsOf, runnerWords } from '../ci/testing.ts';
import type { RepoFiles } from '../files.ts';
import { type CheckSpec, nameIn, relativeTo } from '../project.ts';

const INTERPRETER =
  /^(?:(?:python[\d.]* -m )?coverage run|python[\d.]*)(?: (?:(?:-[WX]|--(?:source|rcfile|omit|include)) [^-\s]\S*|-(?!m )\S+))* /;
export const RUNNER = new RegExp(
  `(${INTERPRETER.source}(-m )?|^)(\\S*/)?(py\\.?test|unittest|nose2|(manage\\.py|django(-admin)?|flask) test|(run_?)?tests?\\.py)(\\s|$)`,
);

const PYTEST = 'python -m pytest -q -rfE --tb=short --continue-on-collection-errors';
const CHOOSES_TESTS = /^(-[mk]|--(ignore(-glob)?|deselect|ds|dc|import-mode|asyncio-mode))$/;
const TAKES_PATH = /^(-c|--(cov|cov-config|rootdir|ignore|deselect|junit-?xml))$/;

/** CI's call of the runner, without the interpreter's own options and coverage.py. */
function callIn(ci: CiTesting, folder: string): string[] {
  const words = runnerWords(ci, folder);
  const prefix = INTERPRETER.exec(words.join(' '))?.[0] ?? '';
  return words.slice(prefix.split(' ').length - 1);
}

function pytestArguments(files: RepoFiles, folder: string, call: string[], ci: CiTesting): string[] {
  // Several calls share the suite between them.
  if (new Set(ci.runners.map(({ run }) => run)).size > 1) return [];
  const args = call.slice(call.findIndex((word) => /py\.?test$/.test(word)) + 1);
  const isPath = (word: string, index: number): boolean =>
    !TAKES_PATH.test(args[index - 1] ?? '') &&
    /^(?!-|\.\/?$)/.test(word) &&
    files.paths.some((path) => isWithin(path, folderFrom(folder, word)));
  return [...optionsOf(args, CHOOSES_TESTS, /^--doctest-modules$/), ...args.filter(isPath).map(shellPath)];
}

/** Flask applications have a manage.py too. */
function isDjangoSite(files: RepoFiles, folder: string): boolean {
  return files.exists(folder, 'manage.py') && !/flask/i.test(files.text(folder, 'manage.py'));
}

function testSettingsOf(files: RepoFiles, folder: string, { env }: CiTesting): string[] {
  const path = files.paths.find(
    (one) => isWithin(one, folder) && /(^|\/)settings[/_]test(s|ing)?\.py$/.test(one),
  );
  if (!path || env.DJANGO_SETTINGS_MODULE) return [];
  return [shellWord(`--settings=${relativeTo(folder, path).replace(/\.py$/, '').replaceAll('/', '.')}`)];
}

/** How to run the tests of a package. `inner` are the packages below it, which run their own. */
export function testsIn(
  files: RepoFiles,
  folder: string,
  inner: string[],
  usesPytest: boolean,
  ci: CiTesting,
): CheckSpec | undefined {
  const check = (name: string, ...words: string[]): CheckSpec => ({
    name: nameIn(name, folder),
    run: words.join(' '),
    folder,
    isTest: true,
  });
  const has = (name: RegExp): boolean =>
    files.paths.some(
      (path) => name.test(path) && isWithin(path, folder) && !inner.some((one) => isWithin(path, one)),
    );
  const call = callIn(ci, folder);
  const callsPytest = call.slice(0, 2).some((word) => /py\.?test$/.test(word));

  if (call.length > 0 && !callsPytest) {
    const isDjango = /manage\.py test|django(-admin)? test/.test(call.join(' '));
    const known = call.filter((word) => !/[$`]|^--no-?input$/.test(word)).map(shellWord);
    const program = /^-m$|\.py$/.test(call[0] ?? '') ? ['python'] : [];
    return check(
      isDjango ? 'django test' : 'unittest',
      ...program,
      ...known,
      ...(isDjango ? ['--noinput'] : []),
    );
  }
  if (isDjangoSite(files, folder) && !usesPytest && !callsPytest)
    return check('django test', 'python manage.py test --noinput', ...testSettingsOf(files, folder, ci));

  const args = callsPytest ? pytestArguments(files, folder, call, ci) : [];
  const ignored = inner.map((one) => `--ignore=${shellWord(relativeTo(folder, one))}`);
  if (callsPytest || has(/(^|\/)(test_[^/]*|[^/]*_test)\.py$/))
    return check('pytest', PYTEST, ...args, ...ignored);

  const [single] = files.namesIn(folder, /^tests?\.py$/);
  if (usesPytest && (single || has(/(^|\/)tests\.py$/))) return check('pytest', PYTEST, single ?? '');
  if (files.exists(folder, 'runtests.py')) return check('unittest', 'python runtests.py');
  return single || has(/(^|\/)tests\.py$/) ? check('unittest', 'python -m unittest') : undefined;
}
