import { isDeepStrictEqual } from 'node:util';
import { withDistinctNames } from '../../contracts/attachments.ts';
import { type CommandOf, editedField } from '../../contracts/commands.ts';
import type { ChosenFile, LiveRevisions, NewIssue, Plan } from '../../contracts/content.ts';
import { isChosenCheck } from '../../contracts/rules.ts';
import type { CheckedEdit, StepInput } from '../../contracts/steps.ts';
import { count } from '../../contracts/wording.ts';
import { storeGiven } from '../../lib/attachments/store.ts';
import { SYNTAX_CHECK } from '../../lib/config/repo-schema.ts';
import { fitPlan } from '../../lib/edit/fit-plan.ts';
import { MirrorRebuilt } from '../../lib/git/damage.ts';
import { applyHandPatch } from '../../lib/git/hand-patch.ts';
import { unlessRefused } from '../../lib/git/run.ts';
import { applyPatch } from '../../lib/git/trees.ts';
import { fitParts } from '../../lib/groups/plan.ts';
import { BlockingError, InputError } from '../../lib/system/errors.ts';
import { StorageError } from '../../lib/system/storage-errors.ts';
import { listAttachments } from '../../lib/tasks/attachments.ts';
import { isUnchanged, storeChange } from '../../lib/tasks/changes.ts';
import { issueOf } from '../../lib/tasks/view.ts';
import { withLessons } from '../common/guidance.ts';
import { mirrorOf, openBase, type Step } from '../common/step.ts';

type Edit = CommandOf<'edit'>;

export interface EditInput extends StepInput {
  edit: Edit;
}

/** Checks a person's edit against the repository, and stores its content. */
export async function checkEdit(step: Step, input: EditInput): Promise<CheckedEdit> {
  try {
    return await check(step, input, await withStoredField(step, input.edit));
  } catch (error) {
    // These say nothing about the edit, so it is tried again.
    if (error instanceof StorageError || error instanceof MirrorRebuilt) throw error;
    if (!(error instanceof InputError || error instanceof BlockingError)) throw error;
    return { kind: 'refused', reason: `${editedField(input.edit)}: ${error.message}` };
  }
}

async function withStoredField({ store, task }: Step, edit: Edit): Promise<Edit> {
  if (!edit.stored) return edit;
  const recorded = edit.id === undefined ? undefined : await store.commands.find(task.id, edit.id);
  if (recorded?.name !== 'edit' || editedField(recorded) !== edit.stored)
    throw new InputError('was not stored.');
  return recorded;
}

function check(step: Step, input: StepInput, edit: Edit): Promise<CheckedEdit> {
  if (edit.issue) return amendIssue(step, input.live, edit.issue);
  if (edit.base) return moveBase(step, input.live, edit.base);
  if (edit.files) return takeFiles(step, input, edit.files);
  if (edit.plan) return takePlan(step, input, edit.plan);
  if (edit.patch) return takePatch(step, input, edit.patch);
  return takeAttempt(step, input.live, edit);
}

async function amendIssue(
  { store, task }: Step,
  live: LiveRevisions,
  { attachments: given, ...parts }: Partial<NewIssue>,
): Promise<CheckedEdit> {
  const current = await issueOf(store, task, live);
  if (parts.key !== undefined && parts.key !== current.key) throw new InputError('its key cannot change.');
  const stored = given ? await storeGiven(store.blobs, given) : current.attachments;
  const ofFeedback = (await listAttachments(store, task, live)).filter(({ event }) => event);
  const attachments = stored && withDistinctNames(stored, ofFeedback);
  const issue = { ...current, ...parts, attachments };
  if (isDeepStrictEqual(issue, { attachments: undefined, ...current }))
    throw new InputError('changes nothing.');
  return { kind: 'issue', content: await store.blobs.putJson(issue), title: issue.title };
}

/** Code that still applies moves along, as a new revision that has to pass the gate. */
async function moveBase(step: Step, live: LiveRevisions, ref: string): Promise<CheckedEdit> {
  const { store, task } = step;
  const mirror = mirrorOf(step);
  const base = await mirror.resolveBase(ref);
  if (isDeepStrictEqual(base, task.progress.base)) throw new InputError('changes nothing.');

  const code = await store.revisions.live(task.id, 'code', live);
  const tree =
    code && (await unlessRefused(applyPatch(mirror, base.commit, await store.blobs.get(code.patch))));
  const change = code && tree ? await storeChange(step.store, mirror, base.commit, tree, code) : null;
  return { kind: 'base', content: await store.blobs.putJson(base), base, change };
}

async function takeFiles(step: Step, input: StepInput, given: (ChosenFile | string)[]): Promise<CheckedEdit> {
  if (step.task.setup.plansParts)
    throw new InputError('an overall plan has no list of files. Each part has its own.');
  const { base } = await openBase(step, input);
  const known = (await step.store.revisions.latest(step.task.id, 'files'))?.content ?? [];
  const files = new Map<string, ChosenFile>();
  for (const file of given) {
    const { path, reason, symbols }: ChosenFile =
      typeof file === 'string' ? { path: file, reason: '' } : file;
    if (!base.entries.has(path))
      throw new InputError(`${path} is not in the repository. New files go in the plan.`);
    const old = known.find((other) => other.path === path);
    files.set(path, {
      path,
      reason: reason || (old?.reason ?? 'Added by the reviewer'),
      symbols: symbols ?? old?.symbols,
    });
  }
  return { kind: 'files', content: await step.store.blobs.putJson([...files.values()]) };
}

async function takePlan(step: Step, input: StepInput, given: Plan): Promise<CheckedEdit> {
  const { store, task } = step;
  if (given.answer && task.progress.branch)
    throw new InputError('cannot be an answer once the change is on a branch.');
  if (!given.answer && given.steps.length + given.questions.length + given.split.length === 0)
    throw new InputError('has no steps. Give steps, or an answer if the issue needs no change.');
  const divided = fitParts(given, task.setup);
  const { plan, problems } = await fitPlan((await openBase(step, input)).base, divided.plan);
  problems.unshift(...divided.problems);
  if (problems.length > 0) throw new InputError(problems.slice(0, 3).join(' '));

  const reproduction = plan.cause?.reproduction;
  const earlier = reproduction ? [...(await store.revisions.all(task.id, 'plan')).values()] : [];
  if (reproduction && !earlier.some(({ cause }) => isDeepStrictEqual(cause?.reproduction, reproduction)))
    throw new InputError(
      'cause.reproduction is a record of what HULA ran. Keep it as it is, or leave it out.',
    );
  return { kind: 'plan', content: await step.store.blobs.putJson(await withLessons(step, plan)) };
}

async function takePatch(
  step: Step,
  { baseCommit, live }: StepInput,
  patch: NonNullable<Edit['patch']>,
): Promise<CheckedEdit> {
  const mirror = mirrorOf(step);
  await mirror.ensureCommit(baseCommit);

  const bytes = typeof patch === 'string' ? Buffer.from(patch) : Buffer.from(patch.base64, 'base64');
  const tree = await applyHandPatch(mirror, baseCommit, bytes);
  if (await isUnchanged(mirror, baseCommit, tree)) throw new InputError('changes nothing.');

  // The model's words may no longer be true. Its test and its pages are tried again, and so can stay.
  const { reproducer, pages } = (await step.store.revisions.live(step.task.id, 'code', live)) ?? {};
  const words = { notes: '', answers: [], reproducer, pages };
  return { kind: 'code', change: await storeChange(step.store, mirror, baseCommit, tree, words) };
}

async function takeAttempt(
  { store, task }: Step,
  live: LiveRevisions,
  { candidate, checks }: Edit,
): Promise<CheckedEdit> {
  const code = await store.revisions.require(task.id, 'code', live);
  const attempt = code.attempts[(candidate ?? code.chosenAttempt) - 1];
  if (!attempt) throw new InputError(`this revision has only ${count(code.attempts.length, 'attempt')}.`);

  const names = code.checks.map(({ name }) => name);
  const unknown = checks?.find((name) => !names.some((known) => isChosenCheck(known, [name])));
  if (unknown) throw new InputError(`there is no check named ${unknown}. There are: ${names.join(', ')}.`);
  // Whoever chooses all of the checks means those too that a later revision calls for.
  const isAll = checks && names.every((name) => name === SYNTAX_CHECK || isChosenCheck(name, checks));
  return { kind: 'code', change: attempt.change, checks: isAll ? null : checks };
}
