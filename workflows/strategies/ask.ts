import type { StepActivities } from '../../activities/types.ts';
import type { Answer, ModelStepInput } from '../../contracts/steps.ts';
import { stepInput, steps, unlessInterrupted } from '../activities.ts';
import { blockingFailure, type Task } from '../task.ts';

const MOST_ASKS = 3;

export const UNUSABLE_REPLIES = 'model-unusable';

/** Asks until a reply can be used, one activity a call, and gives the blob of its result. */
export async function ask(
  { state }: Task,
  summary: string,
  call: (activities: StepActivities, input: ModelStepInput) => Promise<Answer>,
): Promise<string> {
  let correction: string | null = null;
  let asks = 0;

  for (let isFirst = true; ; isFirst = false) {
    const { model, budget, promptLimit } = state;
    const activities = steps(state, isFirst ? summary : `${summary} (asked again)`);
    const answer: Answer = await unlessInterrupted(
      call(activities, { ...stepInput(state), model, budget, promptLimit, correction }),
    );
    if ('result' in answer) return answer.result;

    correction = answer.again.correction;
    // Shrinking has a floor of its own, and is no fault of the model's.
    if (answer.again.promptLimit) state.promptLimit = answer.again.promptLimit;
    else asks += 1;

    if (asks < MOST_ASKS) continue;
    throw blockingFailure({
      code: UNUSABLE_REPLIES,
      reason: `The model gave no usable reply in ${MOST_ASKS} tries. The last: ${answer.again.reason}`,
      advice:
        'Resume to try again, perhaps with another model; or revise with a hint; or edit this stage yourself.',
    });
  }
}
