import { posix } from 'node:path';
import type { Finding } from '../../../contracts/content.ts';
import { oneLine, shorten } from '../../../contracts/wording.ts';
import {
  BELOW_A_PATH,
  DIAGNOSTICS,
  ERROR_LIKE,
  FAILED_BEFORE_TEST,
  FAILED_SUITE,
  FAILED_TESTS,
  FAILURES_REPEATED,
  JEST_FILE,
  JEST_LOAD_FAILURE,
  NOT_FORMATTED,
  TAP_MESSAGE,
  WARNING,
} from './formats.ts';

/** Later lines are ignored, so that huge output cannot stall the worker. */
export const MAX_LINES = 100_000;
const MAX_LINE_LENGTH = 1_000;
const MAX_MESSAGE_LENGTH = 300;

export interface ParsedFinding extends Finding {
  /** A test that failed before it could run, or a test file that did not load. */
  neverRan?: boolean;
}

type FindPath = (printed: string) => string | undefined;

/** Tools print paths relative to their working directory, which a script may have changed. */
function pathFinder(paths: ReadonlyMap<string, unknown>, folder: string): FindPath {
  let byName: Map<string, string[]> | undefined;
  return (printed) => {
    const direct = [posix.join(folder, printed), posix.normalize(printed)].find((path) => paths.has(path));
    if (direct) return direct;

    if (!byName) {
      byName = new Map();
      for (const path of paths.keys()) {
        if (!byName.get(posix.basename(path))?.push(path)) byName.set(posix.basename(path), [path]);
      }
    }
    const fits = byName
      .get(posix.basename(printed))
      ?.filter((path) => path.endsWith(`/${posix.normalize(printed)}`));
    return fits?.length === 1 ? fits[0] : undefined;
  };
}

function toFinding(parts: { path?: string; line?: string; message?: string; test?: string }): Finding {
  return {
    path: parts.path ?? null,
    line: Number(parts.line) || null,
    message: shorten(oneLine(parts.message ?? ''), MAX_MESSAGE_LENGTH),
    test: parts.test ? shorten(parts.test.trim(), MAX_MESSAGE_LENGTH) : null,
  };
}

function readLine(lines: string[], index: number, findPath: FindPath): Finding | undefined {
  for (const { pattern, message, messageAt } of [...FAILED_TESTS, ...DIAGNOSTICS]) {
    const parts = pattern.exec(lines[index] ?? '')?.groups;
    // Node's runner gives a file that does not load as the name of a test.
    const path = parts && findPath(parts.path ?? parts.test ?? '');
    // Require a path in the repository, since many other lines contain colons and numbers.
    if (!parts || !(parts.test || path)) continue;
    return toFinding({
      ...parts,
      path,
      message:
        verboseGoMessage(lines, index, parts.test) ??
        TAP_MESSAGE.exec(tapDetails(lines, index))?.slice(1).join('') ??
        (messageAt ? lines[index + messageAt] : (parts.message ?? message)),
    });
  }
  return undefined;
}

/** With `-v`, Go prints a test's messages before its result. */
function verboseGoMessage(lines: string[], index: number, test: string | undefined): string | undefined {
  if (!lines[index]?.includes('--- FAIL: ')) return undefined;
  const before = lines.slice(Math.max(0, index - 500), index);
  const start = before.findLastIndex((line) => line.startsWith('=== ') && line.endsWith(` ${test}`));
  if (start < 0) return /^\s*(---|===|FAIL\b)/.test(lines[index + 1] ?? '') ? '' : undefined;
  return /^\s+\S+\.go:\d+/.test(before[start + 1] ?? '') ? before[start + 1] : '';
}

/** The YAML below a line of TAP. */
function tapDetails(lines: string[], index: number): string {
  if (lines[index + 1]?.trim() !== '---') return '';
  const below = lines.slice(index + 2, index + 14).join('\n');
  return below.split(/^\s+\.\.\.$/m)[0] ?? '';
}

function isRedundant(lines: string[], index: number, repeatedAt: number): boolean {
  const isListedAgain = index < repeatedAt && /^\s*[✖●] /.test(lines[index] ?? '');
  return isListedAgain || FAILED_SUITE.test(tapDetails(lines, index));
}

export function linesOfOutput(output: string): string[] {
  return output.split('\n', MAX_LINES).map((line) => line.slice(0, MAX_LINE_LENGTH).trimEnd());
}

/** Parses diagnostics and failed tests from the output of a tool that ran in `folder`. */
export function parseFindings(
  output: string,
  paths: ReadonlyMap<string, unknown>,
  folder = '.',
): Record<'errors' | 'warnings', ParsedFinding[]> {
  const findPath = pathFinder(paths, folder);
  const lines = linesOfOutput(output);
  const found = { errors: new Map<string, Finding>(), warnings: new Map<string, Finding>() };
  const repeatedAt = lines.findIndex((line) => FAILURES_REPEATED.includes(line));
  let heading: string | undefined;
  let jestFile: string | undefined;

  for (const [index, line] of lines.entries()) {
    const named = JEST_FILE.exec(line)?.groups?.path;
    if (named) jestFile = findPath(named);

    const below = heading ? BELOW_A_PATH.exec(line)?.groups : undefined;
    if (!below) heading = /^\S/.test(line) ? findPath(line) : undefined;
    const isListed = !below && heading && !/^\s+\S/.test(lines[index + 1] ?? '');

    const finding: ParsedFinding | undefined = below
      ? toFinding({ ...below, path: heading })
      : isListed
        ? toFinding({ path: heading, message: NOT_FORMATTED })
        : readLine(lines, index, findPath);
    if (!finding || isRedundant(lines, index, repeatedAt)) continue;
    if (finding.test && jestFile && !finding.path) {
      Object.assign(finding, {
        path: jestFile,
        test: finding.test === JEST_LOAD_FAILURE ? jestFile : finding.test,
      });
    }
    if (finding.test && (FAILED_BEFORE_TEST.test(line) || !isFailedTest(finding))) finding.neverRan = true;
    // Deduplicate diagnostics, which tools often repeat, but not tests, which can share a name.
    const kind = !finding.test && WARNING.test(line) ? found.warnings : found.errors;
    kind.set(finding.test ? String(index) : JSON.stringify(finding), finding);
  }

  return { errors: [...found.errors.values()], warnings: [...found.warnings.values()] };
}

/** Distinguishes a failed test from a test file that failed to load. */
export function isFailedTest({ test, path }: Finding): boolean {
  return test !== null && !path?.endsWith(test.replace(/ \[ .* \]$/, ''));
}

/** For output in an unknown format: the lines that look like errors, or else all lines. */
export function linesAsFindings(output: string): Finding[] {
  const lines = output
    .split('\n', MAX_LINES)
    .map((line) => line.slice(0, MAX_LINE_LENGTH))
    .filter((line) => line.trim());
  const suspect = lines.filter((line) => ERROR_LIKE.test(line));
  return (suspect.length > 0 ? suspect : lines).map((message) => toFinding({ message }));
}
