import type { Change, Check, Plan } from '../../contracts/content.ts';
import type { Written } from '../../contracts/events.ts';
import { codeBlock } from '../../contracts/markdown.ts';
import type { Answer, CodeStepInput } from '../../contracts/steps.ts';
import { diffstat, shorten } from '../../contracts/wording.ts';
import { applyEdits } from '../edit/apply.ts';
import { type Edit, parseEdits } from '../edit/blocks.ts';
import { mechanicalEdits } from '../edit/plan-steps.ts';
import type { Mirror } from '../git/mirror.ts';
import { Snapshot } from '../git/snapshot.ts';
import { writeTree } from '../git/trees.ts';
import { readAnswers } from '../prompts/answers.ts';
import { codePrompt } from '../prompts/code.ts';
import { UnusableReply } from '../prompts/replies.ts';
import { type OpenComment, openComments } from '../prompts/sections.ts';
import { throwIfAskingToSee } from '../prompts/show.ts';
import { Blocker } from '../system/faults.ts';
import { isUnchanged, restoreChange, storeChange } from '../tasks/changes.ts';
import { clip } from '../text/clip.ts';
import { askModel } from './ask.ts';
import { describeChecks, loadBrief, loadCorrection } from './brief.ts';
import { chooseViews } from './code-views.ts';
import { openBase, type Step, tell } from './step.ts';

const FAILURE_CHARACTERS = 16_000;
const NOTE_CHARACTERS = 2_000;

interface Bench {
  mirror: Mirror;
  plan: Plan;
  /** The tree that the edits go on top of. */
  start: Snapshot;
  amended: Change | undefined;
  comments: OpenComment[];
}

/** Writes the code, amends it after feedback, or repairs it after failing checks. */
export async function writeCode(step: Step, input: CodeStepInput): Promise<Answer> {
  const { store, task } = step;
  await tell(step, 'step', input.report ? 'Repairing what the checks found' : 'Writing the code');

  const { mirror, base } = await openBase(step, input);
  const plan = await store.revisions.require(task.id, 'plan', input.live);
  const amended = input.amends ? await store.blobs.getJson<Change>(input.amends) : undefined;
  if (amended) await restoreChange(step.store, mirror, amended);
  const start = await Snapshot.of(mirror, amended?.tree ?? (await applyMechanicalSteps(mirror, base, plan)));

  const brief = await loadBrief(step, input, base);
  const earlier = amended ? undefined : (await store.revisions.latest(task.id, 'code'))?.content;
  const subject = {
    brief,
    plan,
    chosen: (await store.revisions.live(task.id, 'files', input.live)) ?? [],
    applied: await readablePatch(step, amended),
    failures: input.report ? await describeFailures(step, input.report) : '',
    requests: (await loadCorrection(step, input)).places ?? [],
  };
  const views = await chooseViews(start, subject);
  const extras = { superseded: await readablePatch(step, earlier), checks: await describeChecks(step, base) };

  return askModel(step, input, {
    name: input.report ? 'repair' : 'code',
    prompt: (tokens) => codePrompt({ ...brief, ...subject, ...extras, views }, tokens),
    read: (reply) =>
      applyReply(step, input, { mirror, plan, start, amended, comments: openComments(brief) }, reply),
  });
}

async function applyMechanicalSteps(mirror: Mirror, base: Snapshot, plan: Plan): Promise<string> {
  const advice = 'Revise the plan, with the answers to its questions if it has any, or edit it.';
  if (plan.steps.length === 0) throw new Blocker('plan-unusable', 'The approved plan has no steps.', advice);

  const applied = await applyEdits(base, mechanicalEdits(plan));
  if (!applied.ok)
    throw new Blocker('plan-unusable', `The plan no longer fits: ${applied.problems.join(' ')}`, advice);
  return applied.changes.size > 0 ? writeTree(mirror, base.treeish, applied.changes) : base.treeish;
}

async function applyReply(step: Step, input: CodeStepInput, bench: Bench, reply: string): Promise<string> {
  const { mirror, plan, start, amended } = bench;
  const isKnown = (path: string): boolean =>
    start.entries.has(path) || plan.steps.some((planned) => planned.path === path);
  const { edits, problems, prose } = parseEdits(reply, isKnown);
  const said = readAnswers(prose, bench.comments);
  if (problems.length > 0) throw editsRefused(problems);
  if (edits.length === 0) requireNoEditsToBeFine(bench, said.notes);

  const applied = await applyEdits(start, afterMechanicalSteps(edits, plan, start));
  if (!applied.ok) throw editsRefused(applied.problems);

  const tree = await writeTree(mirror, start.treeish, applied.changes);
  if (await isUnchanged(mirror, input.baseCommit, tree)) {
    throw new UnusableReply('its edits leave the repository as it was');
  }
  if (tree === amended?.tree) {
    await tell(step, 'note', `The model changed nothing. ${shorten(said.notes, 500)}`);
    if (input.report && input.amends) return input.amends;
  }

  const notes = shorten(said.notes, NOTE_CHARACTERS);
  const repaired = input.report ? amended : undefined;
  const words = repaired
    ? { ...repaired, notes: [repaired.notes, notes && `Repair: ${notes}`].filter(Boolean).join('\n\n') }
    : { ...said, notes };
  const change = await storeChange(step.store, mirror, input.baseCommit, tree, words);

  const { files, patch } = await step.store.blobs.getJson<Change>(change);
  await tell(step, 'note', diffstat(files), {
    written: { paths: files.map(({ path }) => path), patch } satisfies Written,
  });
  return change;
}

function requireNoEditsToBeFine({ plan, start, amended }: Bench, prose: string): void {
  throwIfAskingToSee(prose, (path) => start.entries.has(path));

  const needsEdits = !amended && mechanicalEdits(plan).length < plan.steps.length;
  if (needsEdits || prose.includes('\n@@ ') || prose.length > NOTE_CHARACTERS) {
    throw new UnusableReply(
      `it holds no edits: "${shorten(prose, 300)}"`,
      'it held no SEARCH/REPLACE block. Send the edits in exactly that form.',
    );
  }
}

/** The plan's deletions and renames are done already, and a model may not have noticed. */
function afterMechanicalSteps(edits: Edit[], plan: Plan, start: Snapshot): Edit[] {
  return edits.flatMap((edit): Edit[] => {
    const done = mechanicalEdits(plan).find(({ path }) => path === edit.path && !start.entries.has(path));
    const isRecreated = plan.steps.some(({ path, action }) => path === edit.path && action === 'create');
    if (!done || isRecreated) return [edit];
    if (edit.kind === done.kind) return [];
    return [done.kind === 'rename' ? { ...edit, path: done.to } : edit];
  });
}

function editsRefused(problems: string[]): UnusableReply {
  const firstLines = problems.map((problem) => problem.split('\n', 1)[0]).join(' ');
  const correction = [
    'none of its edits was applied, because of these faults. Send all of the edits again.',
    ...problems,
  ];
  return new UnusableReply(`its edits do not apply: ${firstLines}`, correction.join('\n\n'));
}

async function readablePatch({ store }: Step, change: Change | undefined): Promise<string> {
  const patch = change ? await store.blobs.getText(change.patch) : '';
  return patch.replaceAll('\r\n', '\n').replace(/^GIT binary patch\n(?:(?!diff --git ).*\n)*/gm, '');
}

async function describeFailures({ store }: Step, report: string): Promise<string> {
  const failed = (await store.blobs.getJson<Check[]>(report)).filter(({ status }) => status === 'failed');
  const parts: string[] = [];
  for (const { name, summary, log } of failed) {
    const output = log ? await store.blobs.getText(log) : '(no output)';
    parts.push(`## ${name}: ${summary}\n${codeBlock(clip(output, FAILURE_CHARACTERS / failed.length, 0.3))}`);
  }
  return parts.join('\n');
}
