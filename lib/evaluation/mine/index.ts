import { isUtf8 } from 'node:buffer';
import { shortHash } from '../../../contracts/wording.ts';
import type { Settings } from '../../config/settings.ts';
import type { Mirror } from '../../git/mirror.ts';
import { Snapshot } from '../../git/snapshot.ts';
import { diffTrees } from '../../git/trees.ts';
import { InputError } from '../../system/errors.ts';
import type { Instance } from '../input/dataset.ts';
import type { Warn } from '../input/rows.ts';
import { applyLeniently } from '../patches.ts';
import { cochranSize, shuffled } from '../statistics.ts';
import { environmentFor, type TestEnvironment } from '../tests/environments.ts';
import { openTests } from '../tests/run.ts';
import { type FixCommit, findFixCommits, onePerIssue } from './history.ts';
import type { IssueSource } from './issues.ts';

export interface Mining {
  settings: Settings;
  mirror: Mirror;
  head: string;
  /** As `owner/name`. */
  name: string;
  issues: IssueSource;
  maxFiles: number;
  maxLines: number;
  eachCommit: boolean;
  /** By default, Cochran's. */
  size: number | undefined;
  seed: number;
  /** Given where the instances are to be validated. */
  environments: TestEnvironment[] | undefined;
  warn: Warn;
  onProgress(done: number, total: number): void;
  /** Called at once for each, so that a long run which is broken off keeps what it has. */
  onInstance(instance: Mined): Promise<void>;
}

export interface Mined extends Instance {
  fix_commit: string;
  created_at: string;
}

export interface MiningResult {
  commits: number;
  issues: number;
  /** What is left after the filter on size. */
  population: number;
  wanted: number;
  written: number;
}

/** Draws in a seeded order until the sample is full, so one that drops out is replaced by the next. */
export async function mine(mining: Mining): Promise<MiningResult> {
  const { mirror, head, issues, maxFiles, maxLines, environments } = mining;
  const fixes = await findFixCommits(mirror, head, issues.isKey);
  const population = (mining.eachCommit ? fixes : onePerIssue(fixes)).filter(
    ({ fixPaths, testPaths, lines }) =>
      fixPaths.length <= maxFiles && lines <= maxLines && (!environments || testPaths.length > 0),
  );
  const wanted = Math.min(population.length, mining.size ?? cochranSize(population.length));

  let written = 0;
  for (const fix of shuffled(population, mining.seed, ({ commit }) => commit)) {
    if (written === wanted) break;
    mining.onProgress(written, wanted);
    try {
      const instance = await toInstance(mining, fix);
      await mining.onInstance(environments ? await validated(mining, environments, instance) : instance);
      written += 1;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      mining.warn(`${fix.key} (${shortHash(fix.commit)}) is left out: ${error.message}`);
    }
  }
  mining.onProgress(wanted, wanted);
  return {
    commits: fixes.length,
    issues: new Set(fixes.map(({ key }) => key)).size,
    population: population.length,
    wanted,
    written,
  };
}

async function toInstance({ mirror, name, issues, eachCommit }: Mining, fix: FixCommit): Promise<Mined> {
  const statement = await issues.read(fix.key);
  if (!statement) throw new InputError('the tracker has no such issue');

  const patchOf = async (paths: string[]): Promise<string> => {
    const patch = paths.length > 0 ? await diffTrees(mirror, fix.parent, fix.commit, paths) : Buffer.alloc(0);
    if (!isUtf8(patch)) throw new InputError('its patch is not UTF-8, which JSON cannot hold');
    return patch.toString();
  };
  const suffix = eachCommit ? `-${fix.commit.slice(0, 7)}` : '';
  return {
    instance_id: `${name.replaceAll('/', '__')}-${fix.key.replace('#', '')}${suffix}`,
    repo: name,
    repo_url: mirror.repo,
    issue_key: fix.key,
    base_commit: fix.parent,
    fix_commit: fix.commit,
    created_at: fix.date,
    version: '',
    problem_statement: statement,
    patch: await patchOf(fix.fixPaths),
    test_patch: await patchOf(fix.testPaths),
    FAIL_TO_PASS: [],
    PASS_TO_PASS: [],
  };
}

/** A test that does not even compile before the fix has not passed either. */
async function validated(
  { settings, mirror }: Mining,
  environments: TestEnvironment[],
  instance: Mined,
): Promise<Mined> {
  const environment = environmentFor(environments, instance);
  if (!environment) throw new InputError('no environment fits it');
  const base = await Snapshot.of(mirror, instance.base_commit);
  const test = await openTests({ settings, mirror, base, instance, testEnvironment: environment });

  const after = await test(await applyLeniently(mirror, base, instance.patch));
  if (after.trouble)
    throw new InputError(
      `${after.trouble} ${after.log.trim().split('\n').at(-1)?.slice(0, 200) ?? ''}`.trim(),
    );
  const before = await test(base);

  const passing = [...after.results].flatMap(([name, status]) => (status === 'passed' ? name : []));
  const FAIL_TO_PASS = passing.filter((name) => (before.results.get(name) ?? 'failed') === 'failed');
  if (FAIL_TO_PASS.length === 0) throw new InputError('no test fails before the fix and passes after it');
  return {
    ...instance,
    FAIL_TO_PASS,
    PASS_TO_PASS: passing.filter((name) => before.results.get(name) === 'passed'),
  };
}
