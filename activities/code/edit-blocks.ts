import type { Plan, Reproducer } from '../../contracts/content.ts';
import type { Answer, CodeStepInput } from '../../contracts/steps.ts';
import { shorten } from '../../contracts/wording.ts';
import { applyEdits } from '../../lib/edit/apply.ts';
import { type Edit, parseEdits } from '../../lib/edit/blocks.ts';
import { mechanicalEdits } from '../../lib/edit/plan-steps.ts';
import type { Snapshot } from '../../lib/git/snapshot.ts';
import { writeTree } from '../../lib/git/trees.ts';
import { readAnswers } from '../../lib/prompts/answers.ts';
import { codePrompt } from '../../lib/prompts/code.ts';
import { UnusableReply } from '../../lib/prompts/replies.ts';
import { openComments } from '../../lib/prompts/sections.ts';
import { throwIfAskingToSee } from '../../lib/prompts/show.ts';
import { isUnchanged } from '../../lib/tasks/changes.ts';
import { askModel } from '../common/ask.ts';
import { addEvent, type Step } from '../common/step.ts';
import { type CodingJob, finishChange, NOTE_CHARACTERS, openCodingJob } from './coding-job.ts';

/** The first sample is the model's best guess. The others have to differ from it to be worth a vote. */
const SAMPLING_TEMPERATURE = 0.8;

/** Writes the code as edit blocks, amends it after feedback, or repairs it after failing checks. */
export async function writeCode(step: Step, input: CodeStepInput): Promise<Answer> {
  const { report, sample, isOneShot } = input;
  const subject = sample === undefined ? 'the code' : `candidate ${sample + 1}`;
  await addEvent(step, 'step', report ? 'Repairing what the checks found' : `Writing ${subject}`);

  const job = await openCodingJob(step, input);
  return askModel(step, input, {
    name: report ? 'repair' : 'code',
    temperature: sample ? SAMPLING_TEMPERATURE : undefined,
    prompt: (tokens) => codePrompt({ ...job.brief, isOneShot }, tokens),
    read: (reply) => applyReply(step, input, job, reply),
  });
}

async function applyReply(step: Step, input: CodeStepInput, job: CodingJob, reply: string): Promise<string> {
  const { mirror, start, brief } = job;
  const { edits, problems, prose } = parseEdits(
    reply,
    (path) => start.entries.has(path) || job.paths.includes(path),
  );
  const said = readAnswers(prose, openComments(brief));
  if (problems.length > 0) throw editsRefused(problems);
  if (edits.length === 0) rejectIfEditsAreNeeded(job, said.notes);

  const applied = await applyEdits(start, afterMechanicalSteps(edits, brief.plan, start));
  if (!applied.ok) throw editsRefused(applied.problems);

  const tree = await writeTree(mirror, start.treeish, applied.changes);
  if (await isUnchanged(mirror, input.baseCommit, tree)) {
    throw new UnusableReply('its edits leave the repository as it was');
  }
  const reproducer =
    input.reproducer && (await step.store.blobs.getJson<Reproducer | null>(input.reproducer));
  return finishChange(step, input, mirror, tree, { ...said, reproducer: reproducer || undefined });
}

function rejectIfEditsAreNeeded({ brief: { plan }, start, amended }: CodingJob, prose: string): void {
  throwIfAskingToSee(prose, (path) => start.entries.has(path));

  const needsEdits = !amended && plan.steps.some(({ action }) => action === 'modify' || action === 'create');
  if (needsEdits || prose.includes('\n@@ ') || prose.length > NOTE_CHARACTERS) {
    throw new UnusableReply(
      `it has no edits: "${shorten(prose, 300)}"`,
      'it had no SEARCH/REPLACE block. Send the edits in exactly that form.',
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

export function editsRefused(problems: string[]): UnusableReply {
  const firstLines = problems.map((problem) => problem.split('\n', 1)[0]).join(' ');
  const correction = [
    'none of its edits was applied, because of these errors. Send all of the edits again.',
    ...problems,
  ];
  return new UnusableReply(`its edits do not apply: ${firstLines}`, correction.join('\n\n'));
}
