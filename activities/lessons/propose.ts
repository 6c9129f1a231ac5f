import type { Lesson, LessonSource, LessonStatus } from '../../contracts/lessons.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { ModelStepInput } from '../../contracts/steps.ts';
import { count } from '../../contracts/wording.ts';
import { requireModel } from '../../lib/config/models.ts';
import { lessonsPrompt, parseLessonsReply } from '../../lib/prompts/lessons.ts';
import { askOnce } from '../common/ask-once.ts';
import { addEvent, type Step } from '../common/step.ts';
import { findSources } from './sources.ts';

/** Asks the model once for the rules in a task's reviews, and stores them as proposals for a person to decide on. */
export async function proposeLessons(step: Step, input: ModelStepInput): Promise<void> {
  const { store, settings, task } = step;
  if (!settings.config.lessons.propose) return;
  const sources = await pinSources(step);
  if (sources.length === 0) return;

  const { proposals, unusable } = await askForLessons(step, input, sources);
  const kept = proposals.slice(0, LIMITS.lessonsOfTask);
  const { overLimit } = await store.lessons.propose(task.setup.repo, task.id, kept);

  // An earlier try may have stored them.
  const { total } = await store.lessons.list({ task: task.id });
  const leftOut = (amount: number, why: string): string[] =>
    amount > 0 ? [`Left out ${amount} ${why}.`] : [];
  const text = [
    total > 0 ? `Proposed ${count(total, 'lesson')} from the reviews.` : 'No new lesson was proposed.',
    ...leftOut(unusable, 'with no source, or with a text or paths that are not valid'),
    ...leftOut(proposals.length - kept.length, `past the limit of ${LIMITS.lessonsOfTask} for a task`),
    ...leftOut(overLimit, `because ${LIMITS.lessons} proposals wait already`),
  ];
  await addEvent(step, 'note', text.join(' '), { isAboutLessons: true });
}

/** A stored reply cites sources by number, so every try has the same list, whatever the forge says by then. */
async function pinSources(step: Step): Promise<LessonSource[]> {
  const { claims, blobs } = step.store;
  const key = `${step.key}:sources`;
  const pinned = await claims.find(step.task.id, key);
  if (pinned) return blobs.getJson(pinned);

  const sources = await findSources(step);
  if (sources.length === 0) return sources;
  return blobs.getJson(await claims.setIfAbsent(step.task.id, key, await blobs.putJson(sources)));
}

async function askForLessons(
  step: Step,
  input: ModelStepInput,
  sources: LessonSource[],
): Promise<ReturnType<typeof parseLessonsReply>> {
  const having = async (status: LessonStatus): Promise<Lesson[]> =>
    (await step.store.lessons.list({ repo: step.task.setup.repo, status })).lessons;
  const known = [...(await having('accepted')), ...(await having('proposed'))];
  const declined = [...(await having('rejected')), ...(await having('removed'))];

  const model = requireModel(step.settings, input.model, 'plan');
  return askOnce(step, input, {
    step: 'lessons',
    wantsJson: true,
    model,
    prompt: (tokens) => lessonsPrompt({ sources, known, declined }, tokens),
    read: (text) => parseLessonsReply(text, sources),
  });
}
