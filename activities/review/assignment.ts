import type { Change, Check, Plan } from '../../contracts/content.ts';
import type { Criterion, Review } from '../../contracts/evidence.ts';
import type { AgentStepInput } from '../../contracts/steps.ts';
import { count, describeResult } from '../../contracts/wording.ts';
import { type ReviewClaims, reviewingRole } from '../../lib/agent/roles/review.ts';
import { requireModel } from '../../lib/config/models.ts';
import { redact, redactJson } from '../../lib/config/secrets.ts';
import { verifyCriteria } from '../../lib/evidence/criteria.ts';
import { describeObjections, reviewPrompt } from '../../lib/prompts/review.ts';
import { loadChange, pathsOf } from '../../lib/tasks/changes.ts';
import type { Assignment } from '../agent/assignment.ts';
import { readablePatch } from '../code/coding-job.ts';
import { loadBrief } from '../common/brief.ts';
import { addEvent, mirrorOf, openBase, openWorkspaceContext, type Step } from '../common/step.ts';

/** Reviews the change that `amends` names, with no sight of the conversation that wrote it. */
export function reviewing(step: Step, input: AgentStepInput): Assignment {
  const { store, settings, task } = step;
  const loadPlan = (): Promise<Plan> => store.revisions.require(task.id, 'plan', input.live);
  const load = (): Promise<Change> => loadChange(store, mirrorOf(step), input.amends ?? '');

  return {
    name: 'review',
    modelStep: 'review',
    doing: 'Reviewing the change',
    premise: input.amends ?? '',
    keepsFiles: false,
    needsSandbox: false,
    role: (abilities) => reviewingRole(abilities, async () => (await loadPlan()).criteria ?? []),
    handOver: async () => '',

    async start() {
      const change = await load();
      return { tree: change.tree, paths: pathsOf(change) };
    },

    async opening(abilities, tokens) {
      const change = await load();
      const checks = await store.blobs.getJson<Check[]>(input.checked ?? '');
      const brief = {
        ...(await loadBrief(step, input, (await openBase(step, input)).base, pathsOf(change))),
        plan: await loadPlan(),
        diff: await readablePatch(step, change),
        checks: checks.map(describeCheck).join('\n'),
      };
      return reviewPrompt(brief, abilities, tokens);
    },

    async conclude(session, { submission, stopped }) {
      if (!submission) return { session, fallback: `it was stopped, since ${stopped}.` };
      const claims = submission as ReviewClaims;
      const change = await load();
      const openContext = (): ReturnType<typeof openWorkspaceContext> =>
        openWorkspaceContext(step, input, pathsOf(change));

      const criteria: Criterion[] = [];
      for (const { log, ...criterion } of await verifyCriteria(openContext, change, claims.criteria))
        criteria.push({
          ...criterion,
          output: log ? await store.blobs.put(redact(log, settings)) : undefined,
        });
      const { model } = requireModel(settings, input.model, 'review');
      const review: Review = redactJson({ model, criteria, findings: claims.findings }, settings);

      const shown = criteria.filter(({ status }) => status === 'shown').length;
      await addEvent(
        step,
        'note',
        `The review has ${count(review.findings.length, 'finding')}, and shows ${shown} of ${criteria.length} criteria.`,
      );
      return {
        session,
        result: await store.blobs.putJson(review),
        objections: describeObjections(review).length,
      };
    },
  };
}

function describeCheck(check: Check): string {
  return `- ${check.name}${check.command ? ` (${check.command})` : ''}: ${check.status}. ${describeResult(check)}`;
}
