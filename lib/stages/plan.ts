import { posix } from 'node:path';
import type { Plan } from '../../contracts/content.ts';
import type { Answer, ModelStepInput } from '../../contracts/steps.ts';
import { findPlanProblems } from '../edit/plan-steps.ts';
import type { Snapshot } from '../git/snapshot.ts';
import type { FileView } from '../prompts/file-views.ts';
import { parsePlanReply, planPrompt } from '../prompts/plan.ts';
import { UnusableReply } from '../prompts/replies.ts';
import { feedbackText } from '../prompts/sections.ts';
import { issueQuery, testsOf } from '../search/shortlist.ts';
import { askModel } from './ask.ts';
import { describeChecks, loadBrief, textForPrompt } from './brief.ts';
import { openBase, type Step, tell } from './step.ts';

const MOST_NEIGHBOURS = 60;

export async function generatePlan(step: Step, input: ModelStepInput): Promise<Answer> {
  const { store, task } = step;
  await tell(step, 'step', 'Writing the plan');

  const { base } = await openBase(step, input);
  const brief = await loadBrief(step, input, base);
  const chosen = (await store.revisions.live(task.id, 'files', input.live)) ?? [];
  const previous = (await store.revisions.latest(task.id, 'plan'))?.content;

  const query = issueQuery(brief.issue, feedbackText(brief));
  const views: FileView[] = [];
  for (const { path, reason } of chosen.filter((file) => base.entries.has(file.path))) {
    const focus = { query, names: `${reason}\n${brief.issue.title}\n${feedbackText(brief)}`, pinned: [] };
    views.push({ path, text: await textForPrompt(base, path), focus, isContext: false });
  }
  const neighbours = neighboursOf(
    base,
    chosen.map(({ path }) => path),
  );
  const checks = await describeChecks(step, base);

  return askModel(step, input, {
    name: 'plan',
    prompt: (tokens) => planPrompt({ ...brief, chosen, views, neighbours, checks, previous }, tokens),
    read(reply) {
      const plan = withTrueActions(parsePlanReply(reply), base);
      const problems = findPlanProblems(base, plan);
      if (problems.length > 0)
        throw new UnusableReply(`the plan does not fit the repository: ${problems.join(' ')}`);
      return store.blobs.putJson(plan);
    },
  });
}

function neighboursOf(base: Snapshot, paths: string[]): string[] {
  const folders = new Set(paths.length > 0 ? paths.map(posix.dirname) : ['.']);
  const siblings = [...base.entries.keys()].filter((path) => folders.has(posix.dirname(path)));
  const nearby = new Set([...testsOf(base, paths).slice(0, 10), ...siblings]);
  return [...nearby].filter((path) => !paths.includes(path)).slice(0, MOST_NEIGHBOURS);
}

/** A model cannot know every file. One that it would create, and that exists, is to be added to. */
function withTrueActions(plan: Plan, base: Snapshot): Plan {
  const isVacated = (path: string): boolean =>
    plan.steps.some(
      (other) => other.path === path && (other.action === 'delete' || other.action === 'rename'),
    );
  const steps = plan.steps.map((step) =>
    step.action === 'create' && base.entries.has(step.path) && !isVacated(step.path)
      ? { ...step, action: 'modify' as const }
      : step,
  );
  return { ...plan, steps };
}
