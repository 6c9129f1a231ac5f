import type { TestCounts } from '../../contracts/content.ts';
import { count, shorten } from '../../contracts/wording.ts';
import { readTestRuns, sumOfRuns } from '../environment/output/counts.ts';
import { linesAsFindings, MAX_LINES, parseFindings } from '../environment/output/findings.ts';
import {
  BAILS,
  CARGO_FAILED,
  CARGO_WENT_ON,
  ECHOED_COMMAND,
  RUNS_TESTS,
  STOPPED_EARLY,
  TOOL_IS_MISSING,
} from '../environment/output/formats.ts';
import type { SetupFailed } from '../environment/setup/run.ts';
import type { WorkspaceResult } from '../environment/workspace.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { clip } from '../system/clip.ts';
import { causeOf, NEEDS_NETWORK, type Place, traceCauses, withCauses } from './causes.ts';
import { type CheckRun, distinct, type SourcedFinding, skipped } from './result.ts';

const COMMAND_NOT_FOUND = 127;
const MAX_LOG_LENGTH = 128 * 1024;

function asLog(output: string): string {
  return clip(output, MAX_LOG_LENGTH, 0.15);
}

export function notSetUp(place: Place, { message, output }: SetupFailed): CheckRun {
  // Set-up has a network, and is what installs modules.
  const causes = traceCauses({ ...place, problems: [] }, output, []).causes.filter(({ kind }) =>
    ['runtime', 'program', 'library'].includes(kind),
  );
  return { ...skipped(place.check.name, withCauses(message, causes), asLog(output)), obstacle: 'setup' };
}

/** What one run of a check's command shows, before it is compared with the base. */
export async function evaluate(
  place: Place,
  { exitCode, ending, output, isCut, missingServices, hasTriedNetwork }: WorkspaceResult,
  tree: Snapshot,
): Promise<CheckRun> {
  const { check, problems } = place;
  const testRuns = readTestRuns(output);
  const tests = sumOfRuns(testRuns);
  const result = { name: check.name, output: asLog(output), findings: [], ...(tests && { tests }) };
  const ranNoTest = check.isTest && tests?.passed === 0 && tests.failed === 0;
  const services = missingServices.flatMap((name) => causeOf(place, { kind: 'service', name }) ?? []);

  // A script may swallow its runner's exit code.
  const reportsFailure =
    (check.isTest && tests && tests.failed > 0) ||
    (check.failsOn && new RegExp(check.failsOn, 'm').test(output));
  if (exitCode === 0 && !reportsFailure && !ranNoTest)
    return { ...result, status: 'passed', summary: check.isTest ? problems.join(' ') : '' };

  if (exitCode === null && services.length > 0)
    return { ...result, status: 'skipped', summary: withCauses('', services), causes: services };

  const lines = output.trim().split('\n', MAX_LINES + 1);
  if (exitCode === null || isCut || lines.length > MAX_LINES) {
    const summary = `It ${ending}${exitCode === null ? '' : ', and printed too much to be compared with the base'}.`;
    const { causes } = traceCauses(place, result.output, []);
    return { ...result, status: 'failed', summary, causes, wasStopped: true };
  }

  const { errors, warnings } = parseFindings(output, tree.entries, check.folder);
  const isParsed = errors.length > 0;
  // Without parsed errors, the cause may be the warnings or any other line of the output.
  const found = isParsed ? errors : [...warnings, ...linesAsFindings(output).slice(-1_000)];
  const traced = traceCauses(place, output, found);
  const causes = [...traced.causes, ...services];
  // A program that aborts on an unreachable address may not say so.
  if (hasTriedNetwork && causes.length === 0 && !tests?.passed) causes.push(NEEDS_NETWORK);

  const missingTool =
    exitCode === COMMAND_NOT_FOUND ? lines.at(-1) : lines.find((line) => TOOL_IS_MISSING.test(line));
  const unrun =
    missingTool === undefined
      ? ranNoTest && 'No test ran.'
      : `A required tool is missing: ${shorten(missingTool, 200)}.`;
  if (unrun && !isParsed && !tests?.failed)
    return { ...result, status: 'skipped', summary: withCauses(unrun, causes), causes };

  return {
    ...result,
    status: 'failed',
    summary: isParsed
      ? `${count(distinct(errors).length, 'finding')}.`
      : `It ${exitCode === 0 ? 'reports a failure' : ending}.`,
    findings: await withSources(traced.findings, tree),
    causes,
    isParsed,
    hasGivenUp: mayHaveStoppedEarly(check.run, output, testRuns),
  };
}

/** A failure ends a chain of commands. Once the tests are counted, that matters only if more tests were to follow. */
function mayHaveStoppedEarly(run: string, output: string, testRuns: TestCounts[]): boolean {
  if (STOPPED_EARLY.test(output) || (CARGO_FAILED.test(output) && !CARGO_WENT_ON.test(output))) return true;
  return [run, ...(output.match(ECHOED_COMMAND) ?? [])].some((command) => {
    const chain = command.replace(/^[>$] /, '').split('&&');
    const suites = chain.filter((part) => RUNS_TESTS.test(part)).length;
    return BAILS.test(command) || (chain.length > 1 && testRuns.length < Math.max(1, suites));
  });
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
