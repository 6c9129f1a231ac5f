import { count, shorten } from '../../contracts/wording.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import { linesAsFindings, MAX_LINES, parseFindings } from '../environment/output/findings.ts';
import { MAY_STOP_EARLY, STOPPED_EARLY, TOOL_IS_MISSING } from '../environment/output/formats.ts';
import { whyCommandsCannotRun } from '../environment/sandbox/probe.ts';
import type { CommandResult } from '../environment/sandbox/run.ts';
import { type Workspace, withWorkspace } from '../environment/workspace.ts';
import { Snapshot } from '../git/snapshot.ts';
import { clip } from '../system/clip.ts';
import { type CheckRun, distinct, type SourcedFinding, skipped } from './result.ts';

const COMMAND_NOT_FOUND = 127;
const MAX_LOG_LENGTH = 128 * 1024;

export interface Checked {
  /** The tree that was checked, which `fix` may have changed. */
  tree: string;
  runs: CheckRun[];
  /** Why no check could run, if so. */
  obstacle?: 'sandbox' | 'setup';
}

/** Runs checks on a throw-away checkout of a tree. */
export async function runCommandChecks(
  context: WorkspaceContext,
  tree: string,
  checks: CheckSpec[],
  fix?: (workspace: Workspace) => Promise<string>,
): Promise<Checked> {
  if (checks.length === 0) return { tree, runs: [] };
  const skipAll = (obstacle: Checked['obstacle'], summary: string, output = ''): Checked => ({
    tree,
    obstacle,
    runs: checks.map(({ name }) => skipped(name, summary, asLog(output))),
  });

  const problem = await whyCommandsCannotRun(context.settings, context.mirror.repo);
  if (problem) return skipAll('sandbox', problem);

  return withWorkspace(context, tree, async (workspace, failure) => {
    if (failure) return skipAll('setup', failure.message, failure.output);

    await workspace.commit(tree);
    const fixed = (await fix?.(workspace)) ?? tree;
    if (fixed !== tree) await workspace.showCommitted(fixed);

    const snapshot = await Snapshot.of(context.mirror, fixed);
    const runs: CheckRun[] = [];
    for (const check of checks) {
      const unprepared = workspace.failureOf(check);
      // A check of the repository's own may need the services, whatever it is called.
      const withServices = check.isTest || check.project === undefined;
      runs.push(
        unprepared
          ? skipped(check.name, unprepared.message, asLog(unprepared.output))
          : await evaluate(check, await workspace.run(check.run, { ...check, withServices }), snapshot),
      );
    }
    return { tree: fixed, runs };
  });
}

function asLog(output: string): string {
  return clip(output, MAX_LOG_LENGTH, 0.15);
}

async function evaluate(
  check: CheckSpec,
  { exitCode, ending, output, isCut }: CommandResult,
  tree: Snapshot,
): Promise<CheckRun> {
  const result = { name: check.name, output: asLog(output) };
  const hasPassed = exitCode === 0 && !(check.failsOn && new RegExp(check.failsOn, 'm').test(output));
  if (hasPassed) return { ...result, status: 'passed', summary: '', findings: [] };

  const lines = output.trim().split('\n', MAX_LINES + 1);
  if (exitCode === null || isCut || lines.length > MAX_LINES) {
    const summary = `It ${ending}${exitCode === null ? '' : ', and printed too much to be compared with the base'}.`;
    return { ...result, status: 'failed', summary, findings: [], wasStopped: true };
  }

  const { errors, warnings } = parseFindings(output, tree.entries, check.folder);

  const missingTool =
    exitCode === COMMAND_NOT_FOUND ? lines.at(-1) : lines.find((line) => TOOL_IS_MISSING.test(line));
  if (missingTool !== undefined && errors.length === 0)
    return skipped(check.name, `A required tool is missing: ${shorten(missingTool, 200)}`, result.output);

  // Without parsed errors, the cause may be the warnings or any other line of the output.
  const isParsed = errors.length > 0;
  const findings = isParsed ? errors : [...warnings, ...linesAsFindings(output).slice(-1_000)];
  const summary = isParsed
    ? `${count(distinct(errors).length, 'finding')}.`
    : `It ${exitCode === 0 ? 'reports a failure' : ending}.`;
  return {
    ...result,
    status: 'failed',
    summary,
    findings: await withSources(findings, tree),
    isParsed,
    hasGivenUp: STOPPED_EARLY.test(output) || MAY_STOP_EARLY.test(check.run),
  };
}

async function withSources(findings: SourcedFinding[], tree: Snapshot): Promise<SourcedFinding[]> {
  const texts = await tree.readTexts(findings.flatMap(({ path, line }) => (path && line ? path : [])));
  const lines = new Map([...texts].map(([path, text]) => [path, text.split('\n')]));
  return findings.map((finding) => ({
    ...finding,
    source: lines
      .get(finding.path ?? '')
      ?.[(finding.line ?? 0) - 1]?.trim()
      .slice(0, 200),
  }));
}
