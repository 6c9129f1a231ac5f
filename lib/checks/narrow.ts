import { posix } from 'node:path';
import { z } from 'zod';
import { RepoFiles } from '../environment/detect/files.ts';
import { type CheckSpec, relativeTo } from '../environment/detect/project.ts';
import { BAILS } from '../environment/output/formats.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { nameOf } from '../search/kinds.ts';
import { isWithin, pathMatcher } from '../system/paths.ts';
import { shellPath, shellWord } from '../system/shell.ts';
import { testFilesOf } from './near-tests.ts';

const MOST_FILES = 20;

interface Runner {
  command: RegExp;
  /** The files that it takes for tests. */
  files: RegExp;
  /** The arguments that select these files. */
  select?(paths: string[]): string[];
}

const SCRIPT_TESTS = /([._-](test|spec)|(^|\/)(test-[^/]*|(tests?|__tests__)\/[^/]+))\.[cm]?[jt]sx?$/;
const PYTHON_TESTS = /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/;

const RUNNERS: Runner[] = [
  { command: /(^|[\s/])pytest(\s|$)/, files: PYTHON_TESTS },
  {
    command: /(^|[\s/])(jest|vitest|mocha|ava|bun test|(node|tsx) (\S+ )*--test)(\s|$)/,
    files: SCRIPT_TESTS,
  },
  {
    command: /\bmanage\.py test( --[\w-]+(=\S+)?)*$/,
    files: PYTHON_TESTS,
    select: (paths) => paths.map((path) => shellWord(path.replace(/\.py$/, '').replaceAll('/', '.'))),
  },
  {
    command: /\bgo test .*\.\/\.\.\./,
    files: /_test\.go$/,
    select: (paths) => [...new Set(paths.map((path) => shellWord(`./${posix.dirname(path)}`)))],
  },
  {
    command: /\bmvnw? .*\btest\b/,
    files: /(Tests?|TestCase|\/Test\w*)\.(java|kt)$/,
    select: (paths) => [
      shellWord(`-Dtest=${paths.map(nameOf).join()}`),
      '-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false',
    ],
  },
];

const RUNNER_WORD = /(^|\/)(pytest|jest|vitest|mocha|ava|bun|node|tsx|go|manage\.py|mvnw?)$/;
const HAS_TEST_SUBCOMMAND = /(bun|go|manage\.py|mvnw?)$/;
const SCRIPT_CALL = /(?:^|\s)(?:npm|pnpm|yarn|bun(?= run))(?:@\S+)?(?: run)? (test[\w:-]*)$/;
const manifestSchema = z.object({ scripts: z.record(z.string(), z.string()).default({}) });

/** Options whose value is a path that does not select tests. */
const TAKES_A_PATH =
  /^(-[crp]|--(config|require|import|loader|file|cov|ignore|deselect|rootdir|root|dir|exclude|preload|reporter))$/;

/** A package's script in place of the call to it, since the script names the runner. */
async function withScriptExpanded({ run, folder }: CheckSpec, tree: Snapshot): Promise<string> {
  const name = /[&;|]/.test(run) ? undefined : SCRIPT_CALL.exec(run)?.[1];
  if (!name) return run;
  const manifest = new RepoFiles([], await tree.readTexts([posix.join(folder, 'package.json')]));
  const { scripts } = manifest.read(folder, 'package.json', manifestSchema);
  return [scripts[`pre${name}`], scripts[name]].filter(Boolean).join(' && ');
}

const LINTER =
  /^(?:(?:npm|pnpm|yarn|bun|npx|run|exec) )*(?:lint[\w:-]*|eslint|prettier|biome|standard|xo|ruff|flake8)(?: |$)/;

/** For code that nobody will keep, a linter ahead of the tests would only stop them. */
export async function withoutLinters(check: CheckSpec, tree: Snapshot): Promise<CheckSpec> {
  const script = await withScriptExpanded(check, tree);
  const chain = script.split('&&').map((part) => part.trim());
  const kept = chain.filter((part, index) => index === chain.length - 1 || !LINTER.test(part));
  return kept.length < chain.length && !/[;|$`()\n]/.test(script)
    ? { ...check, run: kept.join(' && ') }
    : check;
}

const STOPS_AT_FAILURE: [runner: RegExp, flag: string][] = [
  [/(^|[\s/])pytest(\s|$)/, '--maxfail=3'],
  [/(^|[\s/])(jest|vitest)(\s|$)/, '--bail=1'],
  [/(^|[\s/])mocha(\s|$)/, '--bail'],
  [/\bmanage\.py test(\s|$)/, '--failfast'],
];

/** For when one failure is the answer. Reporting hundreds takes far longer than passing them. */
export function stoppingEarly(check: CheckSpec): CheckSpec {
  const last = check.run.split('&&').at(-1) ?? '';
  const [, flag] = STOPS_AT_FAILURE.find(([runner]) => runner.test(last)) ?? [];
  const isPlain = !/[;|<>$`()#\n]| -- |\b(tox|nox|make|\w*sh) /.test(last) && !BAILS.test(last);
  return flag && isPlain ? { ...check, run: `${check.run} ${flag}` } : check;
}

/** Makes a check run only the given test files. */
export interface Narrowing {
  paths: string[];
  checkOf(paths: string[]): CheckSpec;
}

/** Undefined if the runner is unknown, or the near files are so many that little time would be saved. */
export async function narrow(
  check: CheckSpec,
  tree: Snapshot,
  near: string[],
): Promise<Narrowing | undefined> {
  const chain = (await withScriptExpanded(check, tree)).split('&&');
  const last = chain.pop()?.trim() ?? '';
  const runner = RUNNERS.find(({ command }) => command.test(last));
  const isPlain = !/[;|<>$`()\n]/.test(last) && !chain.some((part) => /\bcd /.test(part));
  if (!runner || !isPlain || chain.some((part) => RUNNERS.some(({ command }) => command.test(part))))
    return undefined;

  const relative = (path: string): string => relativeTo(check.folder, path);
  const tests = testFilesOf(tree).filter((path) => isWithin(path, check.folder) && runner.files.test(path));
  const selectedBy = (word: string): string[] => {
    const pattern = posix.normalize(word.replace(/^(["'])(.*)\1$/, '$2').replace(/\/\.\.\.$/, ''));
    const matches = pathMatcher([pattern]);
    return tests.filter(
      (path) => isWithin(relative(path), pattern.replace(/\/$/, '')) || matches(relative(path)),
    );
  };

  // The command's own paths give way to the near files among those that they select.
  const words = last.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const start = words.findIndex((word) => RUNNER_WORD.test(word));
  const isTarget = (word: string, index: number): boolean => {
    const previous = words[index - 1] ?? '';
    const isSubcommand = word === 'test' && index === start + 1 && HAS_TEST_SUBCOMMAND.test(previous);
    const mayBePath = index > start && !word.startsWith('-') && !isSubcommand && !TAKES_A_PATH.test(previous);
    return mayBePath && selectedBy(word).length > 0;
  };
  const targets = words.filter(isTarget);
  const selected = targets.length > 0 ? [...new Set(targets.flatMap(selectedBy))] : tests;
  const paths = selected.filter((path) => near.includes(path));
  if (paths.length === 0 || paths.length > Math.min(MOST_FILES, selected.length / 2)) return undefined;

  const select = runner.select ?? ((own: string[]) => own.map(shellPath));
  const kept = words.filter((word, index) => !isTarget(word, index));
  return {
    paths,
    checkOf: (own) => ({
      ...check,
      run: [...chain.map((part) => part.trim()), [...kept, ...select(own.map(relative))].join(' ')].join(
        ' && ',
      ),
    }),
  };
}
