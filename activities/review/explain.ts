import type { Revision } from '../../contracts/content.ts';
import { SYSTEM_ACTOR } from '../../contracts/events.ts';
import { explanationsIn, type Inquiry } from '../../contracts/inquiries.ts';
import { codeBlock } from '../../contracts/markdown.ts';
import type { ModelStepInput } from '../../contracts/steps.ts';
import { concernsOf, describeChecksRun, placeOfConcern } from '../../contracts/summary.ts';
import { GATES, isGate } from '../../contracts/task.ts';
import { shorten } from '../../contracts/wording.ts';
import { digestOf } from '../../lib/agent/digest.ts';
import { loadTurns } from '../../lib/agent/transcript.ts';
import { requireModel } from '../../lib/config/models.ts';
import { redact } from '../../lib/config/secrets.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import type { Turn } from '../../lib/model/messages.ts';
import { explanationPrompt } from '../../lib/prompts/explain.ts';
import { describeFiles, describePlan } from '../../lib/prompts/sections.ts';
import { InputError } from '../../lib/system/errors.ts';
import { pathsOf, tryRestoreChange } from '../../lib/tasks/changes.ts';
import { readablePatch } from '../code/coding-job.ts';
import { askOnce } from '../common/ask-once.ts';
import { loadBrief } from '../common/brief.ts';
import { mirrorOf, openBase, type Step } from '../common/step.ts';

const LINES_AROUND = 40;
const LONGEST = { record: 30_000, answer: 6_000, line: 400 };

export interface ExplainInput extends ModelStepInput {
  inquiry: Inquiry;
  transcripts: Partial<Record<'investigation' | 'code', string | null>>;
}

/** Answers a reviewer's question with one model call. It changes nothing, and the conversations do not hear of it. */
export async function explainRevision(step: Step, input: ExplainInput): Promise<string> {
  const { store, settings, task } = step;
  const { inquiry } = input;
  const revision = await store.revisions.find(task.id, inquiry.revision, {});
  if (!revision) throw new InputError(`There is no revision ${inquiry.revision}.`);
  const stage = isGate(revision.kind) ? revision.kind : 'files';
  const { base } = await openBase(step, input);

  const upTo = inquiry.revision;
  const files = await store.revisions.latest(task.id, 'files', upTo);
  const plan = GATES.indexOf(stage) > 0 ? await store.revisions.latest(task.id, 'plan', upTo) : undefined;
  const turns = await loadRecord(step, input, stage === 'code');
  const events = await store.timeline.list(task.id, { types: ['asked', 'explained'] });
  const brief = {
    ...(await loadBrief(step, input, base, inquiry.path ? [inquiry.path] : [])),
    inquiry,
    files: files && describeFiles(files.content),
    plan: plan && describePlan(plan.content),
    code: await describeCode(step, revision),
    author: revision.author === SYSTEM_ACTOR ? 'you' : 'a person',
    excerpt: await excerptFor(step, revision, base, inquiry),
    record: (characters: number) =>
      digestOf(turns, Math.min(characters, LONGEST.record), { withReads: true }),
    earlier: explanationsIn(events).filter(({ answer }) => answer),
  };

  const model = requireModel(settings, input.model, stage);
  const answer = await askOnce(step, input, {
    step: 'ask',
    wantsJson: false,
    model,
    prompt: (tokens) => explanationPrompt(brief, tokens),
    read: (text) => text.trim(),
  });
  return shorten(redact(answer, settings), LONGEST.answer);
}

async function loadRecord(
  { store: { blobs } }: Step,
  { transcripts }: ExplainInput,
  withCode: boolean,
): Promise<Turn[]> {
  const turns: Turn[] = [];
  for (const blob of [transcripts.investigation, withCode && transcripts.code])
    if (blob) turns.push(...(await loadTurns(blobs, await blobs.getJson(blob))));
  return turns;
}

async function describeCode(step: Step, revision: Revision): Promise<string | undefined> {
  if (revision.kind !== 'code') return undefined;
  const { code } = revision;
  return [
    code.notes,
    `Checks: ${describeChecksRun(code)}`,
    ...concernsOf(code).map(
      (concern) => `- Pointed out to the reviewer: ${placeOfConcern(concern)} ${concern.text}`,
    ),
    codeBlock(await readablePatch(step, code), 'diff'),
  ].join('\n');
}

async function excerptFor(
  step: Step,
  revision: Revision,
  base: Snapshot,
  { path, line, side }: Inquiry,
): Promise<string | undefined> {
  if (!path) return undefined;
  const mirror = mirrorOf(step);
  const code =
    revision.kind === 'code' && (await tryRestoreChange(step.store, mirror, revision.code))
      ? revision.code
      : undefined;
  const tree = code ? await Snapshot.of(mirror, side === 'old' ? code.base : code.tree) : base;
  const lines = (await tree.readText(path))?.split('\n');
  // A plan may name a file that is yet to be made.
  if (code && !tree.entries.has(path) && !pathsOf(code).includes(path))
    throw new InputError(`Revision ${revision.number} has no file ${path}.`);
  if (lines && line && line > lines.length) throw new InputError(`${path} has no line ${line}.`);
  if (!lines) return `(${path} is no text file of this revision.)`;
  const first = Math.max(0, (line ?? 0) - 1 - LINES_AROUND);
  return lines
    .slice(first, first + 2 * LINES_AROUND)
    .map(
      (text, index) =>
        `${first + index + 1}${first + index + 1 === line ? '>' : ' '} ${shorten(text, LONGEST.line)}`,
    )
    .join('\n');
}
