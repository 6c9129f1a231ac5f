import { ApplicationFailure } from '@temporalio/workflow';
import type { StepActivities } from '../../../activities/types.ts';
import type { Answer, AskAgain, ModelStepInput } from '../../../contracts/steps.ts';
import { count } from '../../../contracts/wording.ts';
import { modelStepInput, steps, unlessInterrupted } from '../../activities.ts';
import { blockedBy, blockingFailure } from '../../failures.ts';
import { keepCorrection, keepResult } from '../draft.ts';
import type { Task } from '../task.ts';
import { limitPrompts } from '../transitions.ts';

/** The activities that make one model call, each with the input that it needs beyond the task's own. */
type Questions = {
  [Name in keyof StepActivities as StepActivities[Name] extends (input: never) => Promise<Answer>
    ? Name
    : never]: Omit<Parameters<StepActivities[Name]>[0], keyof ModelStepInput>;
};

type Limits = Record<AskAgain['cause'], number>;

/** Shrinking a prompt has a floor of its own. */
const MOST_ASKS: Limits = { unusable: 3, 'wants-more': 4, 'too-long': Number.POSITIVE_INFINITY };

const UNUSABLE_REPLIES = 'model-unusable';

/** Asks until a reply can be used, one activity a call, and gives the blob of its result. */
export async function ask<Name extends keyof Questions>(
  task: Task,
  name: Name,
  summary: string,
  input: Questions[Name] & { sample?: number },
  limits: Partial<Limits> = {},
): Promise<string> {
  const { state } = task;
  const key = input.sample === undefined ? name : `${name} ${input.sample}`;
  const asks: Limits = { unusable: 0, 'wants-more': 0, 'too-long': 0 };

  for (let isFirst = true; ; isFirst = false) {
    const activity = steps(isFirst ? summary : `${summary} (asked again)`)[name] as (
      input: ModelStepInput,
    ) => Promise<Answer>;
    const answer = await unlessInterrupted(
      activity({ ...modelStepInput(state), ...input, correction: state.draft.corrections[key] ?? null }),
    );
    if ('result' in answer) {
      keepCorrection(task, key, null);
      return answer.result;
    }

    const { cause, correction, promptLimit, reason } = answer.again;
    // What the model has been shown so far outlives a block.
    keepCorrection(task, key, correction);
    limitPrompts(task, promptLimit ?? state.promptLimit);
    asks[cause] += 1;
    if (asks[cause] < (limits[cause] ?? MOST_ASKS[cause])) continue;

    keepCorrection(task, key, null);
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
  task: Task,
  name: string,
  work: () => Promise<T>,
): Promise<T> {
  if (task.state.draft.results[name] === undefined) keepResult(task, name, await work());
  return task.state.draft.results[name] as T;
}
