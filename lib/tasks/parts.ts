import { withDistinctNames } from '../../contracts/attachments.ts';
import type { Issue } from '../../contracts/content.ts';
import type { Part } from '../../contracts/parts.ts';
import type { TaskSetup } from '../../contracts/state.ts';
import type { GroupRecord } from '../store/groups.ts';
import type { Store } from '../store/store.ts';
import type { TaskRecord } from '../store/tasks.ts';
import { listDecisions } from './threads.ts';

/** The repositories that a task's plan may give its parts. */
export function reposOf({ repo, repos }: TaskSetup): string[] {
  return repos?.map((entry) => entry.repo) ?? [repo];
}

/** What was said on approving the plan goes into each part's issue, since the task that heard it may have no next stage. */
export async function issueOfPart(
  store: Store,
  { taskId, revision }: GroupRecord,
  whole: Issue,
  { number, title, description }: Pick<Part, 'number' | 'title' | 'description'>,
): Promise<Issue> {
  const approval = (await listDecisions(store, taskId)).findLast(
    ({ type, data }) => type === 'approved' && data.revision === revision,
  );
  const { feedback = '', comments = [], attachments = [] } = approval?.data ?? {};
  const open = comments.filter(({ resolved }) => !resolved).map(({ path, text }) => `On ${path}: ${text}`);
  const said = [feedback, ...open].filter(Boolean);
  const paragraphs = [
    description,
    ...(said.length > 0 ? ['## What the reviewer said on approving the overall plan', ...said] : []),
    `## The whole issue: ${whole.title}`,
    whole.description,
  ];
  return {
    ...whole,
    title,
    description: paragraphs.filter(Boolean).join('\n\n'),
    key: whole.key && `${whole.key}-${number}`,
    ...(attachments.length > 0 && {
      attachments: withDistinctNames([...(whole.attachments ?? []), ...attachments]),
    }),
  };
}

/** The issue that a task would have been given, had this been the whole issue when its group started it. */
export async function narrowToPart(
  store: Store,
  { id, group, part }: TaskRecord,
  whole: Issue,
): Promise<Issue> {
  const found = group && part ? await store.groups.find(group) : undefined;
  if (!part || !found?.revision || found.taskId === id) return whole;
  const entry = (await store.revisions.require(found.taskId, 'plan', { plan: found.revision })).split[
    part - 1
  ];
  return entry ? issueOfPart(store, found, whole, { ...entry, number: part }) : whole;
}
