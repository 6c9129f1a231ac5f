import type { PullRequestState } from '../../lib/integrations/forge.ts';
import { TransientError } from '../../lib/system/errors.ts';
import type { Step } from '../common/step.ts';
import { takeProblems } from './branch-problems.ts';
import { requireForge } from './publish.ts';
import type { FollowInput } from './request-revision.ts';
import { takeComments } from './review-comments.ts';

/** `news` is feedback on the timeline that no code revision has answered yet. */
export async function checkPullRequest(step: Step, input: FollowInput): Promise<PullRequestState | 'news'> {
  const pull = requireForge(step).pullRequest(input.number);
  try {
    const { state, base } = await pull.read();
    if (state !== 'open') return state;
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
