import type { StepActivities } from '../../activities/types.ts';
import type { Answer, ModelStepInput } from '../../contracts/steps.ts';
import { stepInput, steps, unlessInterrupted } from '../activities.ts';
import { blockingFailure, type Task } from '../task.ts';

/** Shrinking a prompt has a floor of its own. */
const MOST_ASKS = { unusable: 3, 'wants-more': 4, 'too-long': Number.POSITIVE_INFINITY };

export const UNUSABLE_REPLIES = 'model-unusable';

/** Asks until a reply can be used, one activity a call, and gives the blob of its result. */
export async function ask(
  { state }: Task,
  summary: string,
  call: (activities: StepActivities, input: ModelStepInput) => Promise<Answer>,
): Promise<string> {
  let correction: string | null = null;
  const asks = { unusable: 0, 'wants-more': 0, 'too-long': 0 };

  for (let isFirst = true; ; isFirst = false) {
    const { model, budget, promptLimit } = state;
    const activities = steps(state, isFirst ? summary : `${summary} (asked again)`);
    const answer: Answer = await unlessInterrupted(
      call(activities, { ...stepInput(state), model, budget, promptLimit, correction }),
    );
    if ('result' in answer) return answer.result;

    const { cause } = answer.again;
    correction = answer.again.correction;
    state.promptLimit = answer.again.promptLimit ?? promptLimit;
    asks[cause] += 1;
    if (asks[cause] < MOST_ASKS[cause]) continue;

    throw blockingFailure({
      code: UNUSABLE_REPLIES,
      reason: `The model gave no usable reply in ${asks[cause]} tries. The last: ${answer.again.reason}`,
      advice:
        'Resume to try again, perhaps with another model; or revise with a hint; or edit this stage yourself.',
    });
  }
}
