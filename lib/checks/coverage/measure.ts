import { z } from 'zod';
import { validate } from '../../../contracts/validation.ts';
import type { WorkspaceContext } from '../../environment/context.ts';
import type { CheckSpec } from '../../environment/detect/project.ts';
import { inside, readOutputFile, writeInputFile } from '../../environment/sandbox/sandbox.ts';
import { withWorkspace } from '../../environment/workspace.ts';
import { InputError } from '../../system/errors.ts';
import { asTestCheck } from '../reproduction.ts';
import { PLUGIN_NAME, PYTEST_PLUGIN } from './pytest-plugin.ts';

const FILE = 'hula-coverage.jsonl';
const MAX_BYTES = 128 * 1024 * 1024;

const rowSchema = z.object({
  test: z.string(),
  passed: z.boolean(),
  lines: z.record(z.string(), z.array(z.int())),
});
export type TestCoverage = z.infer<typeof rowSchema>;

/** Parses JSON Lines. The last line may have been truncated by the size limit. */
export function parseCoverage(text: string): TestCoverage[] {
  const lines = text.replace(/^\uFEFF/, '').split('\n');
  return lines.flatMap((line, index) => {
    if (!line.trim()) return [];
    let row: unknown;
    try {
      row = JSON.parse(line);
    } catch {
      if (index > 0 && index === lines.length - 1) return [];
      throw new InputError(`Line ${index + 1} of the coverage file is not JSON.`);
    }
    const parsed = validate(rowSchema, row);
    if (!parsed.ok) throw new InputError(`Line ${index + 1} of the coverage file: ${parsed.message}`);
    return parsed.value;
  });
}

function commandsFor(context: WorkspaceContext): CheckSpec[] {
  if (context.environment.coverage) return [asTestCheck(context, context.environment.coverage)];
  return context.environment.checks.filter(({ run }) => /\bpytest\b/.test(run));
}

/** Runs the tests on the base, and returns the lines that each one covered. */
export async function measureCoverage(
  context: WorkspaceContext,
  failingTests: string[],
): Promise<TestCoverage[]> {
  const commands = commandsFor(context);
  if (commands.length === 0)
    throw new InputError('No check runs pytest, and .hula.yml has no `coverage` command.');

  return withWorkspace(context, context.base.treeish, async (workspace, failure) => {
    const unprepared =
      failure ??
      (commands.every((own) => workspace.failureOf(own)) && workspace.failureOf(commands[0] as CheckSpec));
    if (unprepared) throw new InputError(unprepared.message);
    const { sandbox } = workspace;
    await workspace.checkout.attachHistory(context.base.treeish);
    await writeInputFile(sandbox, `${PLUGIN_NAME}.py`, PYTEST_PLUGIN);
    const env = {
      HULA_REPO: inside(sandbox, 'repo'),
      HULA_FAILING_TESTS: failingTests.join('\n'),
      HULA_COVERAGE_FILE: inside(sandbox, 'tmp', FILE),
      PYTHONPATH: [inside(sandbox, 'given'), sandbox.env?.PYTHONPATH].filter(Boolean).join(':'),
      PYTEST_PLUGINS: PLUGIN_NAME,
    };

    const endings: string[] = [];
    for (const command of commands) {
      const { ending } = await workspace.run(command.run, {
        ...command,
        env: { ...command.env, ...env },
        withServices: true,
        stopsOnMissingService: true,
      });
      endings.push(`\`${command.run}\` ${ending}`);
    }
    const rows = parseCoverage((await readOutputFile(sandbox, FILE, MAX_BYTES)) ?? '');
    if (rows.length === 0) throw new InputError(`${endings.join(', and ')}, with no coverage written.`);
    return rows;
  });
}
