import { posix } from 'node:path';
import type { ChangedFile } from '../../contracts/content.ts';
import { count } from '../../contracts/wording.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import { isFailedTest } from '../environment/output/findings.ts';
import { ERROR_LIKE, FILE_AS_TEST } from '../environment/output/formats.ts';
import { withCauses } from './causes.ts';
import { holdsTest, isTestFile, type NearTests } from './near-tests.ts';
import { type Cause, type CheckRun, distinct, identityOf, type SourcedFinding } from './result.ts';

export interface Compared {
  check: CheckSpec;
  files: ChangedFile[];
  near: NearTests;
}

/** What a check that fails on the base would say of a change that leaves it as it is. */
export function judgeBase(check: CheckSpec, base: CheckRun): CheckRun {
  return compareRuns({ check, files: [], near: new Map() }, base, base);
}

/** Only what the change causes counts against it, and a check that could not try the change has not passed. */
export function compareRuns(compared: Compared, run: CheckRun, base: CheckRun): CheckRun {
  if (run.status === 'passed') return run;
  const isOnBase = (cause: Cause): boolean => !!base.causes?.some(({ text }) => text === cause.text);
  // The model can neither start a service nor do without one that its new tests rightly use.
  const changedTests = compared.files.filter(({ path }) => isTestFile(path)).map(({ path }) => path);
  const isBeyondChange = (cause: Cause): boolean =>
    isOnBase(cause) || (cause.kind === 'service' && changedTests.length > 0);

  if (run.status === 'skipped') {
    const isExcused =
      base.status === 'skipped' ||
      run.causes?.some((cause) => cause.kind !== 'workspace' && isBeyondChange(cause));
    return isExcused ? run : { ...run, status: 'failed', summary: `It runs on the base. ${run.summary}` };
  }
  if (run.wasStopped) return compareStopped(compared.check, run, base);

  const fresh = findNew(run.findings, withRenames(compared, base.findings));
  const preexisting = findNew(run.findings, fresh);
  const written = new Map([...compared.near].filter(([path]) => changedTests.includes(path)));
  const isExcused = (finding: SourcedFinding): boolean =>
    !!finding.cause &&
    (isOnBase(finding.cause) || (isBeyondChange(finding.cause) && holdsTest(written, finding)));
  const own = fresh.filter((finding) => !isExcused(finding));
  const result = {
    ...run,
    findings: [],
    preexisting: distinct(preexisting).map((old) => asOnBase(old, base)),
  };
  const skip = (summary: string, causes = run.causes): CheckRun => ({
    ...result,
    status: 'skipped',
    summary: withCauses(summary, causes),
    causes,
  });

  const passesNothing = ({ tests, isParsed }: CheckRun): boolean => (tests ? tests.passed === 0 : !isParsed);
  const isCutOff = run.causes?.some(isOnBase) && passesNothing(run) && passesNothing(base);
  if (isCutOff && !own.some(({ test }) => run.isParsed && test === null))
    return skip(compared.check.isTest ? 'The tests cannot run here.' : 'It cannot run here.');

  const failure = (summary: string): CheckRun => ({ ...result, findings: distinct(own), summary });
  if (own.length > 0 && base.status !== 'failed') return { ...run, findings: own };
  if (own.length > 0 && !run.isParsed)
    return failure(`${run.summary} It fails on the base too, but differently.`);
  if (own.length > 0)
    return failure(
      `${count(distinct(own).length, 'new finding')}, beside ${result.preexisting.length} that the base has too.`,
    );
  if (fresh.length === 0 && base.status !== 'failed') return run;
  if (fresh.length === 0 && run.tests && base.tests && run.tests.failed > base.tests.failed)
    return failure(`More tests fail than the ${base.tests.failed} that fail on the base.`);

  const blocked = blockedTests(compared, run, fresh);
  if (blocked.length > 0) {
    const causes = [...blocked.flatMap(({ cause }) => cause ?? []), ...(run.causes ?? [])];
    const unrun = blocked.every(({ cause, neverRan }) => cause || neverRan);
    const subject = count(blocked.length, blocked.every(isFailedTest) ? 'test' : 'test file');
    return {
      ...skip(`${subject} ${unrun ? 'cannot run here' : 'may be unable to run here'}.`, causes),
      findings: distinct(fresh),
    };
  }

  const hasRun = run.tests || (run.isParsed && (!compared.check.isTest || run.findings.some(isFailedTest)));
  const error = !hasRun && !run.isParsed && run.findings.find(({ message }) => ERROR_LIKE.test(message));
  if (error)
    return skip(`It fails on the base too, with nothing new, and may have stopped at: ${error.message}`);
  if (!hasRun || run.hasGivenUp)
    return skip('It fails on the base too, with nothing new, but may not have run to its end.');
  if (run.tests?.passed === 0) return skip('No test passes, on the base either, so they show nothing.');

  const old = run.isParsed ? result.preexisting.length : (run.tests?.failed ?? 0);
  return {
    ...result,
    status: 'passed',
    summary: withCauses(`Nothing new, beside ${count(old, 'finding')} that the base has too.`, run.causes),
  };
}

/** How many fewer tests ran to a result than before, where both runs give counts. */
export function countLostTests(before: CheckRun, after: CheckRun): number {
  const [was = 0, is = was] = [before, after].map(
    ({ tests, output }) => tests && tests.passed + tests.failed - (output.match(FILE_AS_TEST)?.length ?? 0),
  );
  return Math.max(0, was - is);
}

/** A test that no longer runs cannot fail. Where tests were edited, the diff shows why they are gone. */
export function withLostTests({ files }: Compared, judged: CheckRun, base: CheckRun): CheckRun {
  const lost = judged.status === 'passed' ? countLostTests(base, judged) : 0;
  if (lost === 0) return judged;
  const fewer = `It ran ${count(lost, 'test')} fewer than on the base`;
  return files.some(({ path, action }) => isTestFile(path) && action !== 'create')
    ? { ...judged, lostTests: lost, summary: `${judged.summary} ${fewer}.`.trim() }
    : {
        ...judged,
        lostTests: lost,
        status: 'skipped',
        summary: `${fewer}, though the change edits no test file.`,
      };
}

/** A test that fails on both sides is listed with the base's error, and with the change's if that differs. */
function asOnBase(finding: SourcedFinding, base: CheckRun): SourcedFinding {
  const old = finding.test && base.findings.find(({ test }) => test === finding.test)?.message;
  const isSame = !old || old.replace(/\d+/g, '') === finding.message.replace(/\d+/g, '');
  return isSame ? finding : { ...finding, message: `${old} (with the change: ${finding.message})` };
}

function compareStopped({ name, run: command }: CheckSpec, run: CheckRun, base: CheckRun): CheckRun {
  const isAlike = base.wasStopped || (base.status === 'skipped' && base.causes?.length);
  if (!isAlike) return run;

  const causes = [...(run.causes ?? []), ...(base.causes ?? [])];
  const longer = JSON.stringify({ name, run: command, timeout: '1h' });
  const advice =
    causes.length === 0 && / was stopped after /.test(run.summary)
      ? ` If it only needs longer, in .hula.yml, set \`extraChecks: [${longer}]\`.`
      : '';
  const summary = withCauses(`${run.summary} It does not finish on the base either.${advice}`, causes);
  return { ...run, status: 'skipped', summary, causes };
}

/** The tests that did not get to run, if the change cannot be judged without them. */
function blockedTests({ near }: Compared, run: CheckRun, fresh: SourcedFinding[]): SourcedFinding[] {
  const lacksSomething = run.causes?.some(({ kind }) => kind === 'workspace');
  const blocked = distinct(run.findings).filter(
    ({ test, cause, neverRan }) => test && (cause || neverRan || lacksSomething),
  );
  if (fresh.length > 0) return blocked;

  const relevant = blocked.filter((finding) => near.size === 0 || holdsTest(near, finding));
  // Many suites have an odd test that no setting would let run. It is an old failure like any other.
  const isOdd = (finding: SourcedFinding): boolean =>
    isFailedTest(finding) && (!finding.cause || ['network', 'docker'].includes(finding.cause.kind));
  const areFewAndOdd = !lacksSomething && relevant.every(isOdd) && relevant.length < (run.tests?.passed ?? 0);
  return relevant.length === 0 || areFewAndOdd ? [] : blocked;
}

function withRenames({ check, files }: Compared, findings: SourcedFinding[]): SourcedFinding[] {
  const renamed = new Map(files.flatMap(({ from, path }) => (from ? [[from, path]] : [])));
  return findings.map((old) => {
    const path = renamed.get(old.path ?? '');
    if (!path) return old;
    const [from, to] = [old.path, path].map((name) => posix.relative(check.folder, name ?? '.'));
    return { ...old, path, test: old.test?.replace(from ?? '', () => to ?? '') ?? null };
  });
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
