import type { Change } from '../../contracts/content.ts';
import type { RepoConfig } from '../config/schema.ts';
import type { Settings } from '../config/settings.ts';
import type { Mirror } from '../git/mirror.ts';
import { findingsIn, runCommandChecks } from './commands.ts';
import { type CheckRun, withoutNumbers } from './result.ts';

/** Runs the checks on a change. Those that do not pass run on its base too, to see what the change is to blame for. */
export async function runAgainstBase(
  settings: Settings,
  mirror: Mirror,
  change: Change,
  config: RepoConfig,
): Promise<CheckRun[]> {
  const runs = await runCommandChecks(settings, mirror, change, config);
  const doubtful = config.checks.filter(({ name }) =>
    runs.some((run) => run.name === name && run.status !== 'passed' && !run.wasStopped),
  );
  if (doubtful.length === 0) return runs;

  const tree = await mirror.text(['rev-parse', `${change.parents[0]}^{tree}`]);
  const onBase = await runCommandChecks(
    settings,
    mirror,
    { ...change, tree },
    { ...config, checks: doubtful },
  );
  return runs.map((run) => {
    const base = onBase.find(({ name }) => name === run.name);
    return base ? blame(run, base) : run;
  });
}

function blame(run: CheckRun, base: CheckRun): CheckRun {
  if (base.status === 'skipped') return run.status === 'skipped' ? base : run;
  if (run.status === 'skipped')
    return { ...run, status: 'failed', summary: `It runs on the base. ${run.summary}`, findings: 1 };
  if (base.status === 'passed') return run;

  const findings = countNew(run.output, base.output);
  if (findings > 0)
    return { ...run, findings, summary: `${run.summary} It fails on the base too, but differently.` };
  return {
    ...run,
    status: 'skipped',
    findings,
    summary: 'It fails on the base too, and finds nothing new in this change.',
  };
}

/** Where no line looks like a finding, every line counts. */
function countNew(output: string, baseOutput: string): number {
  const lines = findingsIn(output).length > 0 ? findingsIn(output) : output.split('\n');
  const old = new Map<string, number>();
  for (const line of withoutNumbers(baseOutput).split('\n')) old.set(line, (old.get(line) ?? 0) + 1);

  return lines.map(withoutNumbers).filter((line) => {
    const left = old.get(line) ?? 0;
    old.set(line, left - 1);
    return left <= 0;
  }).length;
}
