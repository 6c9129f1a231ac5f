import type { NamedAttachment } from '../../contracts/attachments.ts';
import { resumptionSchema } from '../../contracts/events.ts';
import type { ModelStepInput } from '../../contracts/steps.ts';
import { GATES, type Gate } from '../../contracts/task.ts';
import { loadAttachments } from '../../lib/attachments/read.ts';
import { LARGEST_EDITED_FILE } from '../../lib/edit/working-tree.ts';
import type { Snapshot } from '../../lib/git/snapshot.ts';
import type { Brief, Feedback } from '../../lib/prompts/sections.ts';
import type { Correction } from '../../lib/prompts/show.ts';
import { listAttachments } from '../../lib/tasks/attachments.ts';
import { listDecisions, listThreads } from '../../lib/tasks/threads.ts';
import { issueOf } from '../../lib/tasks/view.ts';
import { loadGroupBrief } from '../group/context.ts';
import { approvedPaths, loadGuidance } from './guidance.ts';
import { mirrorOf, type Step } from './step.ts';

export async function loadCorrection({ store }: Step, { correction }: ModelStepInput): Promise<Correction> {
  return correction ? store.blobs.getJson(correction) : {};
}

/** `paths` are those that the step works on, beside the approved ones. */
export async function loadBrief(
  step: Step,
  input: ModelStepInput,
  base: Snapshot,
  paths: string[] = [],
): Promise<Brief> {
  const { store, settings, task } = step;
  const attachments = await listAttachments(store, task, input.live);
  return {
    issue: await issueOf(store, task, input.live),
    group: await loadGroupBrief(step),
    attachments: await loadAttachments(store.blobs, settings, attachments),
    guidance: await loadGuidance(step, base, [...(await approvedPaths(step, input)), ...paths]),
    feedback: await loadFeedback(step, attachments),
    correction: (await loadCorrection(step, input)).text,
  };
}

/** Leaves out the files that are too large to edit. */
export function textsForPrompt(snapshot: Snapshot, paths: string[]): Promise<Map<string, string>> {
  return snapshot.readTexts(
    paths.filter((path) => (snapshot.entries.get(path)?.size ?? 0) <= LARGEST_EDITED_FILE),
  );
}

export async function loadFeedback(step: Step, attachments: NamedAttachment[]): Promise<Feedback[]> {
  const { store, task } = step;
  const revisions = await store.revisions.list(task.id, {});
  const threads = await listThreads(store, mirrorOf(step), task.id);
  const numbered = threads.map((thread, index) => ({ ...thread, number: index + 1 }));

  const isNew = (stage: Gate, revision: number): boolean =>
    !revisions.some(({ kind, number }) => kind === stage && number > revision);

  const decisions = (await listDecisions(store, task.id)).map(
    ({ id, type, data: { stage, revision, feedback } }) => {
      // What is said with an approval is for the next stage to act on.
      const addressee = type === 'approved' ? GATES[GATES.indexOf(stage) + 1] : stage;
      const comments = numbered.filter(({ event, resolved }) => event === id && !resolved);
      return { id, stage, feedback, comments, isNew: isNew(addressee ?? stage, revision) };
    },
  );
  const answers = (await store.timeline.list(task.id, { types: ['resumed'] })).flatMap(({ id, data }) => {
    const said = resumptionSchema.safeParse(data).data;
    return said ? { ...said, id, comments: [], isNew: isNew(said.stage, said.revision) } : [];
  });
  return [...decisions, ...answers]
    .sort((a, b) => a.id - b.id)
    .map((said) => ({
      ...said,
      attached: attachments.flatMap(({ event, name }) => (event === said.id ? name : [])),
    }));
}
