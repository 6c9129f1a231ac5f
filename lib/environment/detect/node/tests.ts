import { shellWord } from '../../../system/shell.ts';
import { scriptCalledBy } from '../ci/expand.ts';
import { type Step, wordsOf } from '../ci/shell.ts';
import { type CiTesting, commandOf, INSTALLS, isRepeatable, SIDE_JOB } from '../ci/testing.ts';
import type { RepoFiles } from '../files.ts';
import { type CheckSpec, nameIn, type SetupCommand } from '../project.ts';
import type { Manager } from './managers.ts';
import { manifestIn } from './manifest.ts';

const TOOL =
  /^((npx|bunx|yarn|(pnpm|npm|yarn) exec|pnpm|c8|nyc|node|tsx) (-\S+ )*)*(\S*\/)?(jest|vitest|_?mocha|ava|tape?|uvu|jasmine|borp|(react-scripts|ng|bun) test)(\.js)?(\s|$)|^(\S+ )*(node|tsx) (\S+ )*--test(\s|$)/;
export const RUNNER = new RegExp(`${TOOL.source}|^(npm|pnpm|yarn|bun) (run )?test(\\s|$)`);

const DOWNLOADS = /\b(curl|wget|download|fetch|install)/;
/** These need no network, and their output depends on the change. */
const LOCAL_WORK =
  /\b(lint|eslint|prettier|standard|xo|tsc|build|compile|clean|rimraf|rm|docker)\b|typecheck/;
/** Linting is a check of its own, and an old finding would keep the tests from running. */
const LINTS_FIRST = /^(npm run|(pnpm|yarn|bun)( run)?) lint *&& *(?!.*\$npm_)/;
const MOST_SUITES = 3;

function pretestParts(files: RepoFiles, folder: string): string[] {
  return (
    manifestIn(files, folder)
      .scripts.pretest?.split('&&')
      .map((part) => part.trim()) ?? []
  );
}

/** A check has no network, so whatever `pretest` may download is fetched at set-up. */
export function pretestSetup(files: RepoFiles, folder: string): SetupCommand[] {
  return pretestParts(files, folder)
    .filter((part) => part && (DOWNLOADS.test(part) || !LOCAL_WORK.test(part)))
    .map((part) => ({ run: DOWNLOADS.test(part) ? part : `${part} || true`, folder }));
}

export function testScriptIn(files: RepoFiles, folder: string, manager: Manager): CheckSpec | undefined {
  const body = manifestIn(files, folder).scripts.test;
  if (!body || body.includes('no test specified')) return undefined;
  const check = { name: nameIn('test', folder), folder, run: `${manager.name} run test`, isTest: true };

  const parts = pretestParts(files, folder);
  const tests = body.replace(LINTS_FIRST, '');
  if (tests === body && !parts.some((part) => DOWNLOADS.test(part))) return check;
  const alone = tests === body && manager.name === 'npm' ? 'npm run test --ignore-scripts' : tests;
  const run = [...parts.filter((part) => !DOWNLOADS.test(part)), alone].join(' && ');
  // With Plug'n'Play, only yarn knows where the programs are.
  return { ...check, run: manager.exec ? `yarn exec ${shellWord(run)}` : run };
}

/** The test steps of CI. Of a step that also installs, uploads or branches, only the calls of the runner are kept. */
export function ciTests(files: RepoFiles, root: string, manager: Manager, ci: CiTesting): CheckSpec[] {
  const isPlain = (call: Step[]): boolean =>
    isRepeatable(call) &&
    !call.some((step) => INSTALLS.test(step.run) || (step.isConditional && TOOL.test(step.run)));
  const steps = ci.tests.flatMap((call) =>
    isPlain(call) ? call.slice(0, 1) : call.filter((step) => TOOL.test(step.run) && isRepeatable([step])),
  );
  const checkOf = (step: Step): CheckSpec | undefined => {
    const check = { name: nameIn('test', root), folder: step.folder, isTest: true };
    const [program = '', ...args] = wordsOf(step.run);
    const script = scriptCalledBy(files, step);
    if (script?.name === 'test') return testScriptIn(files, script.folder, manager);
    if (script && args.at(-1) === script.name)
      return { ...check, folder: script.folder, run: `${manager.name} run ${shellWord(script.name)}` };
    const isMissing = /^(pnpm|yarn|bun)$/.test(program) && program !== manager.name;
    return isMissing ? undefined : { ...check, run: commandOf(step) };
  };
  return steps
    .filter(({ run }) => !SIDE_JOB.test(run) && !/--shard/.test(run))
    .flatMap((step) => checkOf(step) ?? [])
    .slice(0, MOST_SUITES);
}
