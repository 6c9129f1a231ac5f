import { ApplicationFailure } from '@temporalio/workflow';
import type { StepActivities } from '../../../activities/types.ts';
import type { TaskState } from '../../../contracts/state.ts';
import type { Answer, AskAgain, ModelStepInput } from '../../../contracts/steps.ts';
import { count } from '../../../contracts/wording.ts';
import { modelStepInput, steps, unlessInterrupted } from '../../activities.ts';
import { blockedBy, blockingFailure, type Task } from '../task.ts';

type Limits = Record<AskAgain['cause'], number>;

/** Shrinking a prompt has a floor of its own. */
const MOST_ASKS: Limits = { unusable: 3, 'wants-more': 4, 'too-long': Number.POSITIVE_INFINITY };

const UNUSABLE_REPLIES = 'model-unusable';

function resultsOf({ draft }: TaskState): Record<string, string | null> {
  draft.results ??= {};
  return draft.results;
}

/** Asks until a reply can be used, one activity a call, and gives the blob of its result. */
export async function ask(
  { state }: Task,
  summary: string,
  call: (activities: StepActivities, input: ModelStepInput) => Promise<Answer>,
  limits: Partial<Limits> = {},
): Promise<string> {
  // What the model has been shown so far outlives a block.
  const results = resultsOf(state);
  const key = `correction: ${summary}`;
  const asks: Limits = { unusable: 0, 'wants-more': 0, 'too-long': 0 };

  for (let isFirst = true; ; isFirst = false) {
    const activities = steps(state, isFirst ? summary : `${summary} (asked again)`);
    const answer = await unlessInterrupted(
      call(activities, { ...modelStepInput(state), correction: results[key] ?? null }),
    );
    if ('result' in answer) {
      delete results[key];
      return answer.result;
    }

    const { cause, correction, promptLimit, reason } = answer.again;
    results[key] = correction;
    state.promptLimit = promptLimit ?? state.promptLimit;
    asks[cause] += 1;
    if (asks[cause] < (limits[cause] ?? MOST_ASKS[cause])) continue;

    delete results[key];
    throw blockingFailure({
      code: UNUSABLE_REPLIES,
      reason: `The model gave no usable reply in ${count(asks[cause], 'call')}. The last: ${reason}`,
      advice:
        'Resume to try again, perhaps with another model; or revise with a hint; or edit this stage yourself.',
    });
  }
}

export function isUnusable(error: unknown): boolean {
  return error instanceof ApplicationFailure && blockedBy(error).code === UNUSABLE_REPLIES;
}

/** For a step that the work can do without: gives null if the model is not up to it. */
export function ifAble<T>(asking: Promise<T>): Promise<T | null> {
  return asking.catch((error) => (isUnusable(error) ? null : Promise.reject(error)));
}

/** Runs a step once for this draft, however often the task is blocked and resumed. */
export async function once<T extends string | null>(
  { state }: Task,
  name: string,
  work: () => Promise<T>,
): Promise<T> {
  const results = resultsOf(state);
  if (results[name] === undefined) results[name] = await work();
  return results[name] as T;
}
