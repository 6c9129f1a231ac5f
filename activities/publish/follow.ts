import type { Forge, PullRequestState } from '../../lib/integrations/forge.ts';
import { TransientError } from '../../lib/system/errors.ts';
import { addEvent, type Step } from '../common/step.ts';
import { takeProblems } from './branch-problems.ts';
import { requireForge } from './publish.ts';
import type { FollowInput } from './request-revision.ts';
import { takeComments } from './review-comments.ts';

const CI_ACCESS = 'ci-access';

/** Asked once for a task, so that nobody takes HULA's silence for passing CI. */
async function noteUnreadableCi(step: Step, { ciProbe }: Forge): Promise<void> {
  const { store, task } = step;
  if (!ciProbe || (await store.claims.find(task.id, CI_ACCESS)) !== undefined) return;
  const { ability, needs, otherwise, run } = ciProbe;
  if ((await run()) === false)
    await addEvent(
      { ...step, key: CI_ACCESS },
      'note',
      `HULA may not ${ability}, so ${otherwise}. It needs ${needs}.`,
    );
  await store.claims.setIfAbsent(task.id, CI_ACCESS);
}

/** `news` is feedback on the timeline that no code revision has answered yet. */
export async function checkPullRequest(step: Step, input: FollowInput): Promise<PullRequestState | 'news'> {
  const forge = requireForge(step);
  const pull = forge.pullRequest(input.number);
  try {
    const { state, base } = await pull.read();
    if (state !== 'open') return state;
    await noteUnreadableCi(step, forge);
    await takeComments(step, input, pull);
    if (input.wantsNews) await takeProblems(step, input, base);
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    // The next poll is the retry, unless the forge has said how long to wait.
    if (error.retryAfterMs && input.wantsNews) throw error;
  }

  const events = await step.store.timeline.list(step.task.id, { types: ['revised', 'revision'] });
  return input.wantsNews && events.at(-1)?.type === 'revised' ? 'news' : 'open';
}
