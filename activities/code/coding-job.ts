import { type Change, type Check, type CitedLines, type Plan, pathsOfStep } from '../../contracts/content.ts';
import type { Written } from '../../contracts/events.ts';
import type { Review } from '../../contracts/evidence.ts';
import { codeBlock } from '../../contracts/markdown.ts';
import type { CodeStepInput } from '../../contracts/steps.ts';
import { describeFinding, describeResult, diffstat, shorten } from '../../contracts/wording.ts';
import { excerptOfLog } from '../../lib/checks/failure-log.ts';
import { applyEdits } from '../../lib/edit/apply.ts';
import type { Edit } from '../../lib/edit/blocks.ts';
import { mechanicalEdits } from '../../lib/edit/plan-steps.ts';
import { EditRefused } from '../../lib/edit/replace.ts';
import { WorkingTree } from '../../lib/edit/working-tree.ts';
import type { Mirror } from '../../lib/git/mirror.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { writeTree } from '../../lib/git/trees.ts';
import type { CodeBrief } from '../../lib/prompts/code.ts';
import { readableDiff } from '../../lib/prompts/generated.ts';
import { describeObjections } from '../../lib/prompts/review.ts';
import { clip } from '../../lib/system/clip.ts';
import { BlockingError } from '../../lib/system/errors.ts';
import { loadChange, pathsOf, storeChange } from '../../lib/tasks/changes.ts';
import { loadBrief, loadCorrection } from '../common/brief.ts';
import { describeChecks, describeOldFindings } from '../common/checks.ts';
import { addEvent, openBase, type Step } from '../common/step.ts';
import { chooseViews } from './views.ts';

const FAILURE_CHARACTERS = 16_000;
export const NOTE_CHARACTERS = 2_000;

/** What every way of writing code starts from. */
export interface CodingJob {
  mirror: Mirror;
  /** The tree that the edits go on top of. */
  start: Snapshot;
  amended: Change | undefined;
  brief: CodeBrief;
  /** The paths that the work is expected to touch. */
  paths: string[];
}

export type Commentary = Pick<Change, 'notes' | 'answers' | 'reproducer' | 'pages'>;

/** With `hasTools` the model opens what it needs, and is shown only the files that are to change. */
export async function openCodingJob(
  step: Step,
  input: CodeStepInput & { hasTools?: boolean; viewed?: CitedLines[] },
): Promise<CodingJob> {
  const { store, task } = step;
  const { mirror, base } = await openBase(step, input);
  const plan = await store.revisions.require(task.id, 'plan', input.live);
  const amended = input.amends ? await loadChange(store, mirror, input.amends) : undefined;
  const latest = await store.revisions.latest(task.id, 'code');
  const isPlanNew =
    !input.report && !!task.progress.pullRequest && (input.live.plan ?? 0) > (latest?.number ?? 0);
  const tree = amended
    ? await applyStepsThatFit(mirror, amended.tree, isPlanNew ? mechanicalEdits(plan) : [])
    : await applyMechanicalSteps(mirror, base, plan);
  const start = await Snapshot.of(mirror, tree);
  const paths = [...plan.steps.flatMap(pathsOfStep), ...pathsOf(amended ?? { files: [] })];

  const brief = await loadBrief(step, input, base, paths);
  const earlier = amended ? undefined : latest?.content;
  const subject = {
    brief,
    plan,
    hasTools: !!input.hasTools,
    // Their numbers are those of the base.
    known: amended ? [] : [...(plan.cause?.lines ?? []), ...(input.viewed ?? [])],
    chosen: (await store.revisions.live(task.id, 'files', input.live)) ?? [],
    applied: await readablePatch(step, amended),
    failures: input.report && !input.isReview ? await describeFailures(step, input.report) : '',
    objections: await loadObjections(step, input),
    requests: (await loadCorrection(step, input)).places ?? [],
  };
  const extras = {
    views: await chooseViews(start, subject),
    conflicts: amended?.conflicts?.join('\n') ?? '',
    isFurther: !!task.progress.pullRequest,
    superseded: await readablePatch(step, earlier),
    checks: await describeChecks(step, input, paths),
  };
  return { mirror, start, amended, paths, brief: { ...brief, ...subject, ...extras } };
}

/** Stores finished work with the model's notes. A repair that changes nothing returns the original change. */
export async function finishChange(
  step: Step,
  input: CodeStepInput,
  mirror: Mirror,
  tree: string,
  said: Commentary,
): Promise<string> {
  const amended = input.amends ? await step.store.blobs.getJson<Change>(input.amends) : undefined;
  if (tree === amended?.tree) {
    await addEvent(step, 'note', `The model changed nothing. ${shorten(said.notes, 500)}`);
    if (input.report && input.amends) return input.amends;
  }

  const notes = shorten(said.notes, NOTE_CHARACTERS);
  const reproducer = said.reproducer ?? amended?.reproducer;
  const pages = said.pages ?? amended?.pages;
  const commentary =
    input.report && amended
      ? {
          ...amended,
          reproducer,
          pages,
          notes: [amended.notes, notes && `${input.isReview ? 'After the review' : 'Repair'}: ${notes}`]
            .filter(Boolean)
            .join('\n\n'),
        }
      : { ...said, reproducer, pages, notes };
  return storeAndShow(step, input, mirror, tree, commentary);
}

/** Stores a tree, and lets the page show it while the work goes on. */
export async function storeAndShow(
  step: Step,
  input: CodeStepInput,
  mirror: Mirror,
  tree: string,
  commentary?: Commentary,
): Promise<string> {
  const change = await storeChange(step.store, mirror, input.baseCommit, tree, commentary);
  const { files, patch } = await step.store.blobs.getJson<Change>(change);
  await addEvent(step, 'note', diffstat(files), {
    written: { paths: files.map(({ path }) => path), patch } satisfies Written,
  });
  return change;
}

async function applyMechanicalSteps(mirror: Mirror, base: Snapshot, plan: Plan): Promise<string> {
  const advice = 'Revise the plan, with the answers to its questions if it has any, or edit it.';
  if (plan.steps.length === 0)
    throw new BlockingError('plan-unusable', 'The approved plan has no steps.', advice);

  const applied = await applyEdits(base, mechanicalEdits(plan));
  if (!applied.ok)
    throw new BlockingError(
      'plan-unusable',
      `The plan no longer fits: ${applied.problems.join(' ')}`,
      advice,
    );
  return applied.changes.size > 0 ? writeTree(mirror, base.treeish, applied.changes) : base.treeish;
}

/** On an open pull request, some of a new plan's steps may have been done already. */
async function applyStepsThatFit(mirror: Mirror, start: string, edits: Edit[]): Promise<string> {
  if (edits.length === 0) return start;
  const tree = new WorkingTree(await Snapshot.of(mirror, start));
  for (const edit of edits) {
    try {
      if (edit.kind === 'rename') tree.rename(edit.path, edit.to);
      else tree.delete(edit.path);
    } catch (error) {
      if (!(error instanceof EditRefused)) throw error;
    }
  }
  return writeTree(mirror, start, tree.changes);
}

export async function readablePatch({ store }: Step, change: Change | undefined): Promise<string> {
  const patch = change ? await store.blobs.getText(change.patch) : '';
  return readableDiff(patch);
}

export async function loadObjections({ store }: Step, { report, isReview }: CodeStepInput): Promise<string> {
  return report && isReview ? describeObjections(await store.blobs.getJson<Review>(report)).join('\n') : '';
}

/** `saveLog` stores a log that is cut, and gives the path by which an agent can read it. */
export async function describeFailures(
  { store }: Step,
  report: string,
  saveLog?: (log: string) => Promise<string>,
): Promise<string> {
  const checks = await store.blobs.getJson<Check[]>(report);
  const failed = checks.filter(({ status }) => status === 'failed');
  const room = FAILURE_CHARACTERS / failed.length;
  const parts: string[] = [];
  for (const check of failed) {
    const output = check.log ? await store.blobs.getText(check.log) : '(no output)';
    const listed = clip(
      check.findings.map((finding) => `- ${describeFinding(finding)}`).join('\n'),
      room / 2,
    );
    const shown = excerptOfLog(output, check.findings, room - listed.length);
    const path = shown !== output && (await saveLog?.(output));
    parts.push(
      `## ${check.name}: ${describeResult(check)}`,
      ...(listed ? ['These are new. Any others in the output were there before: leave them.', listed] : []),
      ...describeOldFindings(check.preexisting),
      codeBlock(shown),
      ...(path ? [`For the rest of this log, view or search the path ${path}`] : []),
    );
  }
  for (const check of checks.filter(({ status, preexisting }) => status !== 'failed' && preexisting?.length))
    parts.push(
      `## ${check.name} needs no repair: ${describeResult(check)}`,
      ...describeOldFindings(check.preexisting),
    );
  return parts.join('\n');
}
