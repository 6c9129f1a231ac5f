import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { WorkspaceContext } from '../environment/context.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import { setupKeyOf } from '../environment/setup/cache.ts';
import { sha256 } from '../system/hash.ts';
import { VERSION } from '../system/installation.ts';
import { runCommandChecks } from './commands.ts';
import type { CheckRun } from './result.ts';

/** What the checks say of the base. A result is kept for every task on that commit, unless the cache is skipped. */
export async function checkBase(
  context: WorkspaceContext,
  checks: CheckSpec[],
  skipsCache = false,
): Promise<CheckRun[]> {
  const setup = setupKeyOf(context, context.base);
  const fileOf = (check: CheckSpec): string =>
    join(
      context.settings.home,
      'baselines',
      `${sha256(JSON.stringify([VERSION, context.base.treeish, setup, check]))}.json`,
    );

  const known = await Promise.all(checks.map((check) => (skipsCache ? undefined : load(fileOf(check)))));
  const due = checks.filter((_, index) => !known[index]);
  if (due.length > 0)
    await context.onProgress?.(`Checking the base: ${due.map(({ name }) => name).join(', ')}`);
  const { runs } = await runCommandChecks(
    context,
    await context.mirror.text(['rev-parse', `${context.base.treeish}^{tree}`]),
    due,
  );

  for (const [index, run] of runs.entries()) {
    // What could not run to its end may do so next time.
    if (run.status !== 'skipped' && !run.wasStopped) await save(fileOf(due[index] as CheckSpec), run);
  }
  return checks.map((check, index) => known[index] ?? (runs[due.indexOf(check)] as CheckRun));
}

async function load(file: string): Promise<CheckRun | undefined> {
  try {
    return JSON.parse(await readFile(file, 'utf8'));
  } catch {
    return undefined;
  }
}

async function save(file: string, run: CheckRun): Promise<void> {
  const draft = `${file}.${randomUUID()}`;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(draft, JSON.stringify(run));
  await rename(draft, file);
}
