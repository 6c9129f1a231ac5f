import {
  type Base,
  type Change,
  type Check,
  type ChosenFile,
  type Code,
  type Issue,
  type LiveRevisions,
  noReproduction,
  type Plan,
  type Push,
  type Reproduction,
} from '../../contracts/content.ts';
import { type Sender, SYSTEM_ACTOR } from '../../contracts/events.ts';
import type { Proposal, SavedRevision } from '../../contracts/steps.ts';
import { isGate } from '../../contracts/task.ts';
import { count, diffstat, shortHash } from '../../contracts/wording.ts';
import { compareWithPlan } from '../../lib/edit/plan-steps.ts';
import { readBaseTexts } from '../../lib/evidence/flags/base-texts.ts';
import { maskOfTask } from '../../lib/evidence/secrets-of-task.ts';
import { Mirror } from '../../lib/git/mirror.ts';
import { splitOf } from '../../lib/groups/plan.ts';
import {
  type Extent,
  previewCode,
  previewFiles,
  previewPlan,
} from '../../lib/integrations/pull-requests/previews.ts';
import { warnOfUnmergedParts } from '../group/warnings.ts';
import type { RecordContext } from '../wrap.ts';
import { warnOfUnread } from './attachments.ts';
import { assembleEvidence } from './evidence.ts';

/** A preview goes into the workflow's history, which must stay small whatever the size of the change. */
const IN_HISTORY: Extent = { entries: 8, characters: 160 };

export interface RevisionInput {
  live: LiveRevisions;
  /** The revision before this one. With the run and the content, it tells a retry from a new revision. */
  after: number;
  proposal: Proposal;
  sender?: Sender;
}

export async function saveRevision(context: RecordContext, input: RevisionInput): Promise<SavedRevision> {
  const { store, id: taskId, runId } = context;
  const { proposal, sender } = input;
  const contentBlob =
    proposal.kind === 'code' ? await assembleCode(context, input, proposal) : proposal.content;
  const content = await store.blobs.getJson(contentBlob);
  const described = describe(proposal.kind, content);
  const split =
    proposal.kind === 'plan' ? splitOf(await store.tasks.get(taskId), content as Plan) : undefined;

  const number = await store.revisions.add(taskId, {
    key: `${runId}:${input.after}:${contentBlob}`,
    kind: proposal.kind,
    author: sender ? await store.timeline.labelOf(taskId, sender) : SYSTEM_ACTOR,
    summary: described.summary,
    contentBlob,
  });
  if (isGate(proposal.kind)) await warnOfUnread(store, taskId, input.live, number);
  if (proposal.kind === 'code') await warnOfUnmergedParts(store, taskId, number);
  return { number, ...described, split, preview: (await maskOfTask(store, taskId))(described.preview) };
}

async function assembleCode(
  { store, id: taskId, latestSettings }: RecordContext,
  { live, after, sender }: RevisionInput,
  proposal: Proposal & { kind: 'code' },
): Promise<string> {
  const made: Code['attempts'] = [];
  for (const { change, verdict, evidence, votes } of proposal.attempts) {
    made.push({
      change,
      patch: (await store.blobs.getJson<Change>(change)).patch,
      checks: verdict ? await store.blobs.getJson<Check[]>(verdict.report) : [],
      reproduction: evidence && (await store.blobs.getJson<Reproduction>(evidence.reproduction)),
      votes,
    });
  }
  const chosen = made[proposal.chosen];
  if (!chosen) throw new Error('The chosen attempt does not exist.');

  // A person who takes another attempt, or runs the checks again, can still see the rest.
  const earlier = sender ? (await store.revisions.latest(taskId, 'code', after))?.content : undefined;
  const place = earlier?.attempts.findIndex(({ change }) => change === chosen.change) ?? -1;
  const origin = place >= 0 ? earlier : undefined;
  chosen.reproduction ??= origin?.attempts[place]?.reproduction;
  const strategy = origin?.strategy ?? proposal.strategy;

  const change = await store.blobs.getJson<Change>(chosen.change);
  const plan = await store.revisions.require(taskId, 'plan', live);
  const { outsidePlan, untouched: leftAlone } = compareWithPlan(plan, change.files);
  // That strategy's plan lists the files that may change, not those that must.
  const untouched = strategy === 'bm25' ? [] : leftAlone;
  const mirror = new Mirror((await store.tasks.get(taskId)).setup.repo, latestSettings());
  const baseTexts = await readBaseTexts(mirror, change);
  const { push } = proposal.attempts[proposal.chosen] ?? {};
  const same = origin?.chosenAttempt === place + 1 ? origin : undefined;
  return store.blobs.putJson<Code>({
    ...change,
    parents: proposal.parents,
    push: push ? await store.blobs.getJson<Push>(push) : undefined,
    strategy,
    checks: chosen.checks,
    reproduction:
      chosen.reproduction ?? noReproduction('the tests did not run, or may not have run to their end.'),
    evidence: await assembleEvidence(store.blobs, {
      proposal,
      change,
      plan,
      same,
      replaced: origin || change.notes ? undefined : earlier,
      untouched,
      baseTexts,
    }),
    stopReason: proposal.stopReason,
    attempts: origin?.attempts.with(place, { ...chosen, votes: origin.attempts[place]?.votes }) ?? made,
    chosenAttempt: (origin ? place : proposal.chosen) + 1,
    outsidePlan,
    untouched,
  });
}

function describe(kind: Proposal['kind'], content: unknown): Omit<SavedRevision, 'number'> {
  switch (kind) {
    case 'issue':
      return { summary: `the issue, now "${(content as Issue).title}"`, preview: '' };
    case 'base':
      return { summary: `the base, now ${shortHash((content as Base).commit)}`, preview: '' };
    case 'files': {
      const files = content as ChosenFile[];
      return {
        summary: `a list of ${count(files.length, 'file')}`,
        preview: previewFiles(files, IN_HISTORY),
      };
    }
    case 'plan': {
      const plan = content as Plan;
      if (plan.answer)
        return {
          summary: 'an answer, with no change',
          preview: previewPlan(plan, IN_HISTORY),
          isAnswer: true,
        };
      const isOverall = plan.steps.length === 0 && plan.split.length > 0;
      const size = isOverall ? count(plan.split.length, 'part') : count(plan.steps.length, 'step');
      const questions = plan.questions.length > 0 ? ` and ${count(plan.questions.length, 'question')}` : '';
      return {
        summary: `a plan with ${size}${questions}`,
        preview: previewPlan(plan, IN_HISTORY),
      };
    }
    case 'code': {
      const code = content as Code;
      const failed = code.checks.filter(({ status }) => status === 'failed').length;
      const verdict = failed > 0 ? `, ${count(failed, 'check')} failing` : '';
      return { summary: `code, ${diffstat(code.files)}${verdict}`, preview: previewCode(code, IN_HISTORY) };
    }
  }
}
