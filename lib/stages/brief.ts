import type { Comment } from '../../contracts/commands.ts';
import type { ModelStepInput } from '../../contracts/steps.ts';
import type { Gate } from '../../contracts/task.ts';
import { readRepoConfig } from '../checks/repo-config.ts';
import { LARGEST_EDITED_FILE } from '../edit/working-tree.ts';
import type { Snapshot } from '../git/snapshot.ts';
import type { Brief, Feedback } from '../prompts/sections.ts';
import type { Place } from '../prompts/show.ts';
import { InputError } from '../system/faults.ts';
import { issueOf } from '../tasks/view.ts';
import type { Step } from './step.ts';

/** What one ask hands on to the next. */
export interface Correction {
  text?: string;
  places?: Place[];
}

export async function loadCorrection({ store }: Step, { correction }: ModelStepInput): Promise<Correction> {
  return correction ? store.blobs.getJson(correction) : {};
}

export async function loadBrief(step: Step, input: ModelStepInput, base: Snapshot): Promise<Brief> {
  return {
    issue: await issueOf(step.store, step.task, input.live),
    guide: await textForPrompt(base, 'AGENTS.md'),
    feedback: await loadFeedback(step),
    correction: (await loadCorrection(step, input)).text,
  };
}

export async function textForPrompt(snapshot: Snapshot, path: string): Promise<string | undefined> {
  const size = snapshot.entries.get(path)?.size ?? 0;
  return size > LARGEST_EDITED_FILE ? undefined : snapshot.readText(path);
}

async function loadFeedback({ store, task }: Step): Promise<Feedback[]> {
  const revisions = await store.revisions.list(task.id, {});
  const events = await store.timeline.list(task.id, { type: 'revised' });
  const given = events.map(
    ({ data }) => data as { stage: Gate; revision: number; feedback: string; comments: Comment[] },
  );

  // A comment that is sent again, or marked resolved, replaces its earlier self.
  const isRepeated = ({ id }: Comment, index: number): boolean =>
    id !== undefined &&
    given.slice(index + 1).some(({ comments }) => comments.some((later) => later.id === id));

  return given.map(({ stage, revision, feedback, comments }, index) => ({
    stage,
    feedback,
    comments: comments.filter((comment) => !isRepeated(comment, index)),
    isNew: !revisions.some(({ kind, number }) => kind === stage && number > revision),
  }));
}

export async function describeChecks({ settings, task }: Step, base: Snapshot): Promise<string> {
  try {
    const { checks } = await readRepoConfig(settings, task.setup.repo, base);
    return checks.map(({ name, run }) => `- ${name}: ${run}`).join('\n');
  } catch (error) {
    if (error instanceof InputError) return '';
    throw error;
  }
}
