import { needsPerson } from '../../contracts/groups.ts';
import { inlineText } from '../../contracts/markdown.ts';
import { connectionNamed } from '../../lib/config/connections.ts';
import {
  dueOutcomeOf,
  type GroupState,
  loadGroupState,
  type PartState,
  statusOf,
} from '../../lib/groups/state.ts';
import { findForge, findTracker } from '../../lib/integrations/index.ts';
import { ensureComment, upsertComment } from '../../lib/integrations/markers.ts';
import { groupUrlOf } from '../../lib/integrations/pull-requests/approved.ts';
import { sha256 } from '../../lib/system/hash.ts';
import type { OutsideStep } from '../wrap.ts';

const CHOICES =
  "You can start it or drop it on the group's page. While no task of this issue is open, `/hula resume` starts it, and `/hula cancel` ends the group.";

/** It holds nothing that a model wrote, since the repositories may have different readers. */
function listPullRequests(parts: PartState[], own?: PartState): string {
  const lines = parts.map((part) => {
    const url = part.tasks.at(-1)?.progress.pullRequest?.url;
    const link = part === own ? 'this pull request' : (url ?? 'no pull request');
    const order = own && part.after.length > 0 ? `, to be merged after ${part.after.join(' and ')}` : '';
    return `- Part ${part.number}: ${link}${order}`;
  });
  return lines.join('\n');
}

const markerOf = (id: string, subject: string): string => sha256(`${id} ${subject}`).slice(0, 16);

/** Links the parts' pull requests to each other, and tells the issue what only the group knows. */
export async function announceGroup(step: OutsideStep): Promise<void> {
  const { store, settings, signal, id } = step;
  const groupState = await loadGroupState(store, id);
  const { parts } = groupState;
  const opened = parts.filter(({ tasks }) => tasks.at(-1)?.progress.pullRequest);

  const linking = (opened.length > 1 ? opened : []).map(async (part) => {
    const number = part.tasks.at(-1)?.progress.pullRequest?.number ?? 0;
    const pullRequest = findForge(settings, part.repo, signal)?.pullRequest(number);
    const markdown = `This is part ${part.number} of [a larger change](${groupUrlOf(settings, id)}).\n\n${listPullRequests(parts, part)}`;
    if (pullRequest)
      await upsertComment(pullRequest, { markdown, mentions: [], marker: markerOf(id, 'links') });
  });
  // One forge that fails must not keep the others from hearing.
  for (const result of await Promise.allSettled([...linking, tellIssue(step, groupState)]))
    if (result.status === 'rejected') throw result.reason;
}

async function tellIssue(
  { store, settings, signal, id }: OutsideStep,
  groupState: GroupState,
): Promise<void> {
  const { ticket } = groupState.lead.setup;
  const connection = ticket && connectionNamed(settings, ticket.connection);
  const issue = connection && findTracker(settings, connection, signal)?.issue(ticket.id);
  if (!issue || !groupState.plan) return;

  const link = `[the group](${groupUrlOf(settings, id)})`;
  const say = (subject: string, markdown: string): Promise<void> =>
    ensureComment(issue, { markdown, mentions: [], marker: markerOf(id, subject) });
  // The parts of a closed issue are about to be dropped.
  if (statusOf(groupState) === 'blocked' && (await issue.read()).isOpen)
    for (const { number, state, note, tasks } of groupState.parts.filter(needsPerson))
      await say(
        `${state} ${number} ${tasks.length}`,
        `Part ${number} of ${link} waits for a person, and so do the parts that need it. ${inlineText(note)} ${CHOICES}`,
      );

  const outcome = dueOutcomeOf(groupState);
  if (outcome !== 'merged' && outcome !== 'finished') return;
  const verdict =
    outcome === 'merged'
      ? `Every part of ${link} is merged.`
      : `Not every part of ${link} is merged, so HULA does not close this issue.`;
  await say('done', `${verdict}\n\n${listPullRequests(groupState.parts)}`);
  if (outcome !== 'merged' || (await store.claims.find(id, 'closed')) !== undefined) return;

  await issue.close?.();
  if (connection.transitions.merged) await issue.transition?.(connection.transitions.merged);
  await store.claims.setIfAbsent(id, 'closed');
}
