import type { AgentStepInput } from '../../contracts/steps.ts';
import {
  loadSetupBrief,
  type SetupAccess,
  type SetupResult,
  setupRole,
} from '../../lib/agent/roles/setup.ts';
import { requireModel } from '../../lib/config/models.ts';
import { redact } from '../../lib/config/secrets.ts';
import { setupPrompt } from '../../lib/prompts/setup.ts';
import { proposeRecipe } from '../../lib/recipes/propose.ts';
import type { Assignment } from '../agent/assignment.ts';
import { loadFeedback } from '../common/brief.ts';
import { loadGuidance } from '../common/guidance.ts';
import { openWorkspaceContext, type Step } from '../common/step.ts';
import { markFailed } from './attempts.ts';
import type { StoredDiagnosis } from './steps.ts';

/** Works out a recipe with which the repository's tests run. */
export function settingUp(step: Step, input: AgentStepInput): Assignment {
  const { store, settings, task, key } = step;
  const loadDiagnosis = (): Promise<StoredDiagnosis> => store.blobs.getJson(input.diagnosis ?? '');
  const access: SetupAccess = {
    openContext: () => openWorkspaceContext(step, input),
    async propose(context, keys, explanation) {
      const { problem } = await loadDiagnosis();
      const { model } = requireModel(settings, input.model, 'code');
      return proposeRecipe(store, context, { key, keys, task: task.id, model, problem, explanation });
    },
  };

  return {
    name: 'setup',
    modelStep: 'code',
    doing: 'Working out how to run the tests',
    premise: input.baseCommit,
    keepsFiles: false,
    needsSandbox: true,
    role: (abilities) => setupRole(abilities, access),
    start: async () => ({ paths: [] }),
    handOver: async () => '',

    async opening(abilities, tokens) {
      const context = await access.openContext();
      const known = {
        ...(await loadDiagnosis()),
        guidance: await loadGuidance(step, context.base, []),
        answers: (await loadFeedback(step, [])).filter(({ question }) => question),
      };
      const brief = await loadSetupBrief(context, known, await store.recipes.approvedFor(task.setup.repo));
      return setupPrompt(brief, abilities, tokens);
    },

    async conclude(session, { submission, stopped }) {
      const { recipe, explanation } = (submission ?? {}) as Partial<SetupResult>;
      if (recipe) return { session, result: await store.blobs.putJson(submission) };
      await markFailed(step, (await loadDiagnosis()).inputs);
      const fallback = explanation
        ? `the model offers none, and says: ${redact(explanation, settings)}`
        : `the agent was stopped, since ${stopped}.`;
      return { session, fallback };
    },
  };
}
