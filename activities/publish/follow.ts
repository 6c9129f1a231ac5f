import type { PullRequestCommand, PullRequestLook } from '../../contracts/steps.ts';
import type { Forge } from '../../lib/integrations/forge.ts';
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

export async function checkPullRequest(step: Step, input: FollowInput): Promise<PullRequestLook> {
  let commands: PullRequestCommand[] = [];
  const forge = requireForge(step);
  const pull = forge.pullRequest(input.number);
  try {
    const { state, base } = await pull.read();
    if (state !== 'open') return state;
    await noteUnreadableCi(step, forge);
    commands = await takeComments(step, input, pull);
    if (input.wantsNews) await takeProblems(step, input, base);
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    // The next poll is the retry, unless the forge has said how long to wait.
    if (error.retryAfterMs && input.wantsNews) throw error;
  }

  const events = await step.store.timeline.list(step.task.id, { types: ['revised', 'revision'] });
  const hasNews = input.wantsNews && events.at(-1)?.type === 'revised';
  if (commands.length > 0) return { commands, hasNews };
  return hasNews ? 'news' : 'open';
}
