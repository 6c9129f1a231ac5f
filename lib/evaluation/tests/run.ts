import type { Settings } from '../../config/settings.ts';
import { withOwnSetup } from '../../environment/context.ts';
import { findEnvironment, toCommand } from '../../environment/environment.ts';
import { whyCommandsCannotRun } from '../../environment/sandbox/probe.ts';
import { inside, readOutputFile, writeInputFile } from '../../environment/sandbox/sandbox.ts';
import { withWorkspace } from '../../environment/workspace.ts';
import type { Mirror } from '../../git/mirror.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { isParsedCode } from '../../syntax/parser.ts';
import { InputError } from '../../system/errors.ts';
import { shellWord } from '../../system/shell.ts';
import type { Instance } from '../input/dataset.ts';
import { applyLeniently, changedPaths, takePaths } from '../patches.ts';
import type { TestEnvironment } from './environments.ts';
import { parseResults, statusFinder, type TestResults } from './results.ts';

const LONGEST_OUTPUT = 64 * 1024 * 1024;

export interface TestRun {
  results: TestResults;
  log: string;
  /** Set if the set-up failed, or the tests were stopped or reported nothing. */
  trouble?: string;
}

export interface TestSubject {
  settings: Settings;
  mirror: Mirror;
  base: Snapshot;
  instance: Instance;
  testEnvironment: TestEnvironment;
}

/** Gives a function that runs the instance's tests on a tree, in the sandbox. Each tree runs once. */
export async function openTests({
  settings,
  mirror,
  base,
  instance,
  testEnvironment,
}: TestSubject): Promise<(tree: Snapshot) => Promise<TestRun>> {
  const obstacle = await whyCommandsCannotRun(settings, mirror.repo);
  if (obstacle) throw new InputError(obstacle);

  const withTests = await applyLeniently(mirror, base, instance.test_patch).catch((error) => {
    throw error instanceof InputError ? new InputError(`its test_patch ${error.message}`) : error;
  });
  const testPaths = changedPaths(base, withTests);
  const files = testPaths.filter((path) => withTests.entries.has(path) && isParsedCode(path));
  const lists: Record<string, string[]> = {
    files,
    tests: [...instance.FAIL_TO_PASS, ...instance.PASS_TO_PASS],
  };
  const command = testEnvironment.test.replace(/(?<!\$)\{(files|tests)\}/g, (_, list) =>
    (lists[list] ?? []).map(shellWord).join(' '),
  );

  const own = await findEnvironment(settings, mirror.repo, base);
  const environment = {
    ...own,
    setup: testEnvironment.setup?.map((entry) => toCommand(entry, own.setup)) ?? own.setup,
    releaseCutoff: testEnvironment.setup ? undefined : own.releaseCutoff,
    env: { ...own.env, ...testEnvironment.env },
  };
  const context = withOwnSetup({ settings, mirror, base, environment, owner: instance.instance_id });

  async function run({ treeish }: Snapshot): Promise<TestRun> {
    // As in SWE-bench, the test patch's files replace whatever a patch made of them.
    const tree = await takePaths(mirror, treeish, withTests, testPaths);
    return withWorkspace(context, tree, async (workspace, failure) => {
      if (failure) return { results: new Map(), log: failure.output, trouble: failure.message };
      await workspace.showCommitted(tree);

      // Both go through files: a list of tests can be too long for an argument, and a pipe's output is cut.
      const { sandbox } = workspace;
      const script = await writeInputFile(sandbox, 'tests.sh', command);
      const output = inside(sandbox, 'tmp', 'tests.log');
      const { exitCode, ending } = await workspace.run(
        `sh ${shellWord(script)} > ${shellWord(output)} 2>&1`,
        { ...testEnvironment, withServices: true },
      );
      const log = (await readOutputFile(sandbox, 'tests.log', LONGEST_OUTPUT)) ?? '';
      const results = parseResults(log);
      if (exitCode === null) return { results, log, trouble: `The test command ${ending}.` };
      return {
        results,
        log,
        trouble:
          results.size === 0
            ? `The test command ${ending}, and reported no test in a format that HULA reads.`
            : undefined,
      };
    });
  }

  const runs = new Map<string, Promise<TestRun>>();
  return (tree) => {
    const running = runs.get(tree.treeish) ?? run(tree);
    runs.set(tree.treeish, running);
    return running;
  };
}

/** The tests that keep a run from resolving the instance. A test that was to pass as before may be skipped. */
export function unmetTests({ FAIL_TO_PASS, PASS_TO_PASS }: Instance, { results }: TestRun): string[] {
  const statusOf = statusFinder(results);
  return [
    ...FAIL_TO_PASS.filter((test) => statusOf(test) !== 'passed'),
    ...PASS_TO_PASS.filter((test) => (statusOf(test) ?? 'failed') === 'failed'),
  ];
}
