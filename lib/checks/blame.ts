import { posix } from 'node:path';
import type { ChangedFile } from '../../contracts/content.ts';
import { count } from '../../contracts/wording.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import { setupKeyOf } from '../environment/setup/cache.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { checkBase } from './baseline.ts';
import type { Checked } from './commands.ts';
import { type CheckRun, distinct, identityOf, isFailedTest, type SourcedFinding } from './result.ts';

export interface CheckedChange {
  checks: CheckSpec[];
  checked: Checked;
  tree: Snapshot;
  files: ChangedFile[];
  skipsCache?: boolean;
}

/** Reruns each check that did not pass on the base, so that only failures caused by the change count. */
export async function compareWithBase(
  context: WorkspaceContext,
  { checks, checked, tree, files, skipsCache }: CheckedChange,
): Promise<CheckRun[]> {
  const { runs, obstacle } = checked;
  const isSameObstacle =
    obstacle === 'sandbox' || (obstacle && setupKeyOf(context, tree) === setupKeyOf(context, context.base));
  if (isSameObstacle) return runs;

  const notPassed = checks.filter((_, index) => runs[index]?.status !== 'passed' && !runs[index]?.wasStopped);
  const onBase = notPassed.length > 0 ? await checkBase(context, notPassed, skipsCache) : [];
  const renamed = new Map(files.flatMap(({ from, path }) => (from ? [[from, path]] : [])));

  return runs.map((run, index) => {
    const check = checks[index] as CheckSpec;
    const base = onBase[notPassed.indexOf(check)];
    if (!base) return run;
    const findings = base.findings.map((old) => {
      const path = renamed.get(old.path ?? '');
      const [from, to] = [old.path, path].map((name) => posix.relative(check.folder, name ?? '.')) as [
        string,
        string,
      ];
      return path ? { ...old, path, test: old.test?.replace(from, () => to) ?? null } : old;
    });
    return compareRuns(check, run, { ...base, findings });
  });
}

function compareRuns({ isTest }: CheckSpec, run: CheckRun, base: CheckRun): CheckRun {
  if (base.status === 'skipped') return run;
  if (run.status === 'skipped')
    return { ...run, status: 'failed', summary: `It runs on the base. ${run.summary}` };
  if (base.status === 'passed') return run;

  const findings = distinct(findNew(run.findings, base.findings));
  const old = distinct(findNew(run.findings, findNew(run.findings, base.findings))).length;
  if (findings.length > 0) {
    const counted = `${count(findings.length, 'new finding')}, beside ${old} that the base has too.`;
    return {
      ...run,
      findings,
      summary: run.isParsed ? counted : `${run.summary} It fails on the base too, but differently.`,
    };
  }

  // A check that an existing error cut short has not passed.
  const hasRun = run.isParsed && !run.hasGivenUp && (!isTest || run.findings.some(isFailedTest));
  return hasRun
    ? {
        ...run,
        findings,
        status: 'passed',
        summary: `Nothing new, beside ${count(old, 'finding')} that the base has too.`,
      }
    : {
        ...run,
        findings,
        status: 'skipped',
        summary:
          'It fails on the base too, and finds nothing new in this change, but may not have run to its end.',
      };
}

/** Matches findings with known ones, preferring identical source lines. Returns the unmatched ones. */
export function findNew(findings: SourcedFinding[], known: SourcedFinding[]): SourcedFinding[] {
  let [fresh, old] = [findings, known];
  for (const keyOf of [
    (finding: SourcedFinding) => `${identityOf(finding)}\n${finding.source}`,
    identityOf,
  ]) {
    [fresh, old] = [subtract(fresh, old, keyOf), subtract(old, fresh, keyOf)];
  }
  return fresh;
}

function subtract<T>(items: T[], others: T[], keyOf: (item: T) => string): T[] {
  const left = new Map<string, number>();
  for (const key of others.map(keyOf)) left.set(key, (left.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const key = keyOf(item);
    left.set(key, (left.get(key) ?? 0) - 1);
    return (left.get(key) ?? 0) < 0;
  });
}
