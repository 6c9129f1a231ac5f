import { actorLabel } from '../../../contracts/events.ts';
import { inlineText } from '../../../contracts/markdown.ts';
import { findHosting } from '../../config/connections.ts';
import { publicUrl, type Settings } from '../../config/settings.ts';
import type { Store } from '../../store/store.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import { issueOf } from '../../tasks/view.ts';
import type { Published } from './text.ts';

export function taskUrlOf(settings: Settings, taskId: string): string {
  return `${publicUrl(settings)}/tasks/${taskId}`;
}

export function groupUrlOf(settings: Settings, id: string): string {
  return `${publicUrl(settings)}/groups/${id}`;
}

/** An issue on the same forge is closed by the merge. A group closes its issue itself, after its last merge. */
function issueLinkOf(settings: Settings, { setup: { ticket, repo }, group, part }: TaskRecord): string {
  const link = ticket && `[${inlineText(ticket.key).replaceAll('`', '')}](${ticket.url})`;
  if (group)
    return `Part ${part} of [a larger change](${groupUrlOf(settings, group)})${link ? ` for ${link}` : ''}`;
  if (!ticket) return '';
  const isOnSameForge = findHosting(settings, repo)?.connection.name === ticket.connection;
  return isOnSameForge ? `Closes ${ticket.key}` : `For ${link}`;
}

/** What an approval stands for. The code is found by the approval's own number, so nothing else can be published under it. */
export async function loadApproved(
  { store, settings, task }: { store: Store; settings: Settings; task: TaskRecord },
  number: number,
): Promise<Published> {
  const revision = await store.revisions.find(task.id, number, {});
  const decisions = await store.timeline.list(task.id, { types: ['approved', 'revised'] });
  const approval = decisions.findLast(({ type, data }) => type === 'approved' && data.revision === number);
  const plan = await store.revisions.latest(task.id, 'plan', number);
  if (revision?.kind !== 'code' || !approval || !plan)
    throw new Error(`Revision ${number} is not approved code.`);

  return {
    taskId: task.id,
    taskUrl: taskUrlOf(settings, task.id),
    revision: number,
    issue: await issueOf(store, task, task.progress.live),
    issueLink: issueLinkOf(settings, task),
    plan: plan.content,
    code: revision.code,
    author: revision.author,
    approver: actorLabel(approval),
    hasLaterFeedback: decisions.some(
      ({ id, data }) => id < approval.id && Number(data.revision) >= plan.number && data.feedback,
    ),
    linksOnly: !!findHosting(settings, task.setup.repo)?.connection.linksOnly,
  };
}
