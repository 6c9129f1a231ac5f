import { repoNameOf } from '../../contracts/parts.ts';
import type { AgentStepInput } from '../../contracts/steps.ts';
import { overallPlanningRole } from '../../lib/agent/roles/overall-plan.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { fitParts } from '../../lib/groups/plan.ts';
import { guidanceFor, readGuidance } from '../../lib/guidance/guidance.ts';
import {
  overallPlanPrompt,
  overallPlanRemark,
  type RepositoryBrief,
} from '../../lib/prompts/overall-plan.ts';
import { openCorpus } from '../../lib/search/index/corpus.ts';
import { locate, top } from '../../lib/search/locate.ts';
import { reposOf } from '../../lib/tasks/parts.ts';
import type { Assignment } from '../agent/assignment.ts';
import { loadBrief } from '../common/brief.ts';
import { openBase, type Step } from '../common/step.ts';
import { withFeedback } from '../localize/shortlist.ts';
import { otherRepositoriesOf } from './context.ts';

const CANDIDATES = 10;

/** One conversation reads all of a group's repositories, and divides the work among them. */
export function planningGroup(step: Step, input: AgentStepInput): Assignment {
  const { store, settings, task } = step;
  const latestPlan = async () => (await store.revisions.latest(task.id, 'plan'))?.content;

  return {
    name: 'plan',
    modelStep: 'plan',
    doing: 'Working out the overall plan',
    premise: `${input.baseCommit} ${input.live.issue}`,
    keepsFiles: false,
    needsSandbox: false,
    isReadOnly: true,
    role: (abilities) => overallPlanningRole(abilities, (plan) => fitParts(plan, task.setup)),
    start: async () => ({ paths: [] }),
    handOver: async () => overallPlanRemark(await latestPlan()),

    async opening(abilities, tokens) {
      const { mirror, base } = await openBase(step, input);
      const brief = await loadBrief(step, input, base);
      const own = {
        name: repoNameOf(task.setup.repo, reposOf(task.setup)),
        open: async () => ({ mirror, baseCommit: input.baseCommit }),
      };
      const repositories: RepositoryBrief[] = [];
      for (const { name, open } of [own, ...otherRepositoriesOf(step)]) {
        const { mirror, baseCommit } = await open();
        const corpus = await openCorpus(mirror, settings.home, baseCommit);
        const files = await Snapshot.of(mirror, baseCommit);
        repositories.push({
          name,
          paths: [...files.entries.keys()],
          guides:
            name === own.name ? [] : guidanceFor({ ...(await readGuidance(files)), lessons: [] }, []).guides,
          candidates: await locate(mirror, corpus, withFeedback(brief), top(CANDIDATES)),
        });
      }
      return overallPlanPrompt({ ...brief, repositories, plan: await latestPlan() }, abilities, tokens);
    },

    async conclude(session, { submission, stopped }) {
      if (!submission) return { session, fallback: `the investigation was stopped, since ${stopped}.` };
      return { session, result: await store.blobs.putJson(submission) };
    },
  };
}
