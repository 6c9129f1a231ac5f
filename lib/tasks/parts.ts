import type { Issue } from '../../contracts/content.ts';
import type { Part } from '../../contracts/parts.ts';
import type { TaskSetup } from '../../contracts/state.ts';
import type { Store } from '../store/store.ts';
import type { TaskRecord } from '../store/tasks.ts';

/** The repositories that a task's plan may give its parts. */
export function reposOf({ repo, repos }: TaskSetup): string[] {
  return repos?.map((entry) => entry.repo) ?? [repo];
}

export function issueOfPart(
  whole: Issue,
  { number, title, description }: Pick<Part, 'number' | 'title' | 'description'>,
): Issue {
  return {
    ...whole,
    title,
    description: [description, `## The whole issue: ${whole.title}`, whole.description]
      .filter(Boolean)
      .join('\n\n'),
    key: whole.key && `${whole.key}-${number}`,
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
  return entry ? issueOfPart(whole, { ...entry, number: part }) : whole;
}
