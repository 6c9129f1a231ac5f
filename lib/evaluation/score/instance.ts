import type { Settings } from '../../config/settings.ts';
import { Mirror } from '../../git/mirror.ts';
import { Snapshot } from '../../git/snapshot.ts';
import { InputError } from '../../system/errors.ts';
import { addressOf, type Instance, type Submission } from '../input/dataset.ts';
import { applyLeniently, changedPaths } from '../patches.ts';
import { environmentFor, type TestEnvironment } from '../tests/environments.ts';
import { isTestPath } from '../tests/paths.ts';
import type { Judge } from './judge.ts';
import {
  type Confusion,
  compare,
  type EntityCounter,
  findTouched,
  LEVELS,
  type Level,
} from './localization.ts';
import { openResolver, type Resolution } from './resolution.ts';

export interface Scoring {
  settings: Settings;
  clones: string | undefined;
  environments: TestEnvironment[];
  judge: Judge | undefined;
  counter: EntityCounter;
}

/** One model's result on one instance. */
export interface Score {
  instance: Instance;
  model: string;
  patch: 'applied' | 'empty' | 'missing' | 'unfinished' | 'inapplicable';
  problem: string;
  fileRecall: number;
  isPerfect: boolean;
  similarity: number | undefined;
  resolution: Resolution | undefined;
  /** Only where the model completed the issue, if only with an empty patch. */
  levels: Record<Level, Confusion> | undefined;
}

/** Scores each model's patch for an instance. Throws if the instance itself cannot be used. */
export async function scoreInstance(
  scoring: Scoring,
  instance: Instance,
  submissions: Map<string, Submission | undefined>,
): Promise<Score[]> {
  const { settings, judge } = scoring;
  const mirror = new Mirror(addressOf(instance, scoring.clones), settings);
  const base = await Snapshot.of(mirror, (await mirror.resolveBase(instance.base_commit)).commit);
  const reference = await applyLeniently(mirror, base, instance.patch).catch((error) => {
    throw error instanceof InputError ? new InputError(`its reference patch ${error.message}`) : error;
  });
  const wanted = changedPaths(base, reference);
  if (wanted.length === 0) throw new InputError('it has no reference patch');

  // A data set keeps its tests apart from the fix, so an agent's own tests are no miss.
  const counts = (path: string): boolean => !isTestPath(path) || wanted.includes(path);
  const totals = await scoring.counter.count(base, counts);
  const human = await findTouched(base, reference, wanted, totals);
  const environment = environmentFor(scoring.environments, instance);
  const resolve =
    environment &&
    (await openResolver({ settings, mirror, base, instance, testEnvironment: environment }, reference));

  const scores: Score[] = [];
  for (const [model, submission] of submissions) {
    const { tree, ...verdict } = await applySubmission(mirror, base, submission);
    const paths = tree ? changedPaths(base, tree).filter(counts) : [];
    const found = paths.filter((path) => wanted.includes(path)).length;
    const agent = tree && (await findTouched(base, tree, paths, totals));
    const levels = agent && LEVELS.map((level) => [level, compare(human, agent, totals, level)]);
    scores.push({
      ...verdict,
      instance,
      model,
      fileRecall: found / wanted.length,
      isPerfect: found === wanted.length && found === paths.length,
      similarity: judge && (verdict.patch === 'applied' ? await judge(instance, submission?.patch ?? '') : 1),
      resolution: await resolve?.(tree),
      levels: levels && Object.fromEntries(levels),
    });
  }
  return scores;
}

async function applySubmission(
  mirror: Mirror,
  base: Snapshot,
  submission: Submission | undefined,
): Promise<Pick<Score, 'patch' | 'problem'> & { tree?: Snapshot }> {
  if (!submission?.isFinished) return { patch: submission ? 'unfinished' : 'missing', problem: '' };
  try {
    const tree = await applyLeniently(mirror, base, submission.patch);
    return { tree, patch: changedPaths(base, tree).length > 0 ? 'applied' : 'empty', problem: '' };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { patch: 'inapplicable', problem: `The patch ${error.message}.` };
  }
}
