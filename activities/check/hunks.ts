import type { Change } from '../../contracts/content.ts';
import type { Protection } from '../../contracts/evidence.ts';
import { toMilliseconds } from '../../contracts/fields.ts';
import type { Verdict } from '../../contracts/state.ts';
import type { StepInput } from '../../contracts/steps.ts';
import { count, oneLine, shorten } from '../../contracts/wording.ts';
import type { CheckRun } from '../../lib/checks/result.ts';
import { redact } from '../../lib/config/secrets.ts';
import type { CheckSpec } from '../../lib/environment/detect/project.ts';
import { findHunks, type Hunk } from '../../lib/evidence/hunks/find.ts';
import type { Mark } from '../../lib/evidence/hunks/judge.ts';
import { markHunks, outOfTime, type Trial, toProtection } from '../../lib/evidence/hunks/protection.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { messageOf } from '../../lib/system/errors.ts';
import { Requeue } from '../../lib/system/work-clock.ts';
import { loadChange, pathsOf } from '../../lib/tasks/changes.ts';
import { addEvent, mirrorOf, openBase, openWorkspaceContext, type Step } from '../common/step.ts';

/** Checks that take a moment would otherwise leave no time for even one hunk. */
const LEAST_ALLOWANCE = '10s';

export const TURNED_OFF = 'The operator has turned this off.';

export interface HunksInput extends StepInput, Pick<Verdict, 'tests' | 'milliseconds' | 'rerun'> {
  change: string;
  /** Why an earlier call did not finish. With it, nothing is run. */
  failure?: string;
}

/** Finds out which hunks of a change a test protects, in no more time than its checks took. Returns a blob. */
export async function testHunks(step: Step, input: HunksInput): Promise<string> {
  const { store, settings } = step;
  const { mirror, base } = await openBase(step, input);
  const change = await loadChange(store, mirror, input.change);
  const tree = await Snapshot.of(mirror, change.tree);
  const hunks = await findHunks(mirror, base, tree, change.files);
  const { untestedLines } = settings.config.checks;
  const obstacle = untestedLines ? input.failure : TURNED_OFF;
  if (obstacle || hunks.length === 0) return store.blobs.putJson(toProtection(hunks, obstacle ?? ''));

  await addEvent(step, 'step', 'Undoing each hunk, to see whether a test fails');
  const least = toMilliseconds(typeof untestedLines === 'string' ? untestedLines : LEAST_ALLOWANCE);
  const allowance = Math.max(input.milliseconds ?? 0, least);
  const left = Math.max(0, Math.round(allowance - (step.clock?.milliseconds ?? 0)));
  const deadline = AbortSignal.timeout(Math.min(left, 2 ** 31 - 1));
  const marks = new Map<Hunk, Mark>();
  let reason = outOfTime(allowance);
  try {
    const limited = { ...step, signal: AbortSignal.any([step.signal, deadline]) };
    await runTrial(limited, input, change, { tree, hunks, allowance, marks });
  } catch (error) {
    if (step.signal.aborted || error instanceof Requeue) throw error;
    if (!deadline.aborted) reason = shorten(oneLine(redact(messageOf(error), settings)), 300);
  }

  const protection = toProtection(hunks, reason, marks);
  await addEvent(step, 'note', describe(protection));
  return store.blobs.putJson(protection);
}

/** The blob for a change of which no hunk can be tried, which spares the task a step. */
export async function leaveUntried(
  step: Step,
  base: Snapshot,
  tree: Snapshot,
  { files }: Change,
  reason: string,
): Promise<string> {
  return step.store.blobs.putJson(toProtection(await findHunks(mirrorOf(step), base, tree, files), reason));
}

async function runTrial(
  step: Step,
  input: HunksInput,
  change: Change,
  trial: Pick<Trial, 'tree' | 'hunks' | 'allowance' | 'marks'>,
): Promise<void> {
  const context = await openWorkspaceContext(step, input, pathsOf(change));
  const tests = context.environment.checks.filter(({ isTest }) => isTest);
  const checksFor = async (path: string): Promise<CheckSpec[]> => {
    if (tests.length < 2) return tests;
    const { checks } = (await openWorkspaceContext(step, input, [path])).environment;
    return tests.filter(({ name }) => checks.some((check) => check.name === name));
  };
  const results = input.tests ? await step.store.blobs.getJson<CheckRun[]>(input.tests) : [];
  await markHunks(context, { ...trial, files: change.files, results, checksFor, rerun: input.rerun });
}

function describe({ tested, untested, undecided, untried }: Protection): string {
  const all = tested.length + untested.length + undecided.length + untried.length;
  const parts = [
    tested.length > 0 && `a test protects ${tested.length}`,
    untested.length > 0 && `no test protects ${untested.length}`,
    undecided.length > 0 && `HULA could not tell for ${undecided.length}`,
    untried.length > 0 && `HULA did not try ${untried.length}`,
  ];
  return `Of ${count(all, 'hunk')}, ${parts.filter(Boolean).join('; ')}.`;
}
