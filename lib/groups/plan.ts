import type { Issue, Plan } from '../../contracts/content.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { findRepo, repoNameOf } from '../../contracts/parts.ts';
import type { SplitKind, TaskSetup } from '../../contracts/state.ts';
import { shorten } from '../../contracts/wording.ts';
import { reposOf } from '../tasks/parts.ts';

/** Gives each part its repository's address in place of a name, and says what does not fit. */
export function fitParts(plan: Plan, setup: TaskSetup): { plan: Plan; problems: string[] } {
  const repos = reposOf(setup);
  const names = repos.map((repo) => repoNameOf(repo, repos)).join(', ');
  const problems: string[] = [];
  const split = plan.split.map((part, index) => {
    if (!part.repo && !setup.plansParts) return part;
    const repo = findRepo(part.repo ?? '', repos);
    if (!repo) problems.push(`Part ${index + 1} needs a repo, which is one of: ${names}.`);
    return { ...part, repo };
  });
  if (setup.plansParts && (plan.steps.length > 0 || (split.length === 0 && !plan.answer)))
    problems.push('An overall plan has parts in `split`, and no steps. Each part plans its own.');
  return { plan: { ...plan, split }, problems };
}

/** For a model that cannot use tools, and so has planned the first repository alone. */
export function asOverallPlan(plan: Plan, setup: TaskSetup, { title }: Issue): Plan {
  if (plan.answer) return plan;
  const repos = reposOf(setup);
  const steps = plan.steps.map(({ action, path, change }) => `- ${action} ${path}: ${change}`).join('\n');
  const caveat = `The model read only ${repoNameOf(setup.repo, repos)}, so HULA gave each repository a part, in the order in which they were named.`;
  return {
    ...plan,
    steps: [],
    assumptions: [caveat],
    split: repos.map((repo) => ({
      repo,
      title,
      description: repo === setup.repo ? shorten(steps, LIMITS.planText) : '',
    })),
  };
}

/** Which parts approving a plan starts. A part is never split again. */
export function splitOf(
  { setup, part, progress }: { setup: TaskSetup; part: number | null; progress: { branch: string | null } },
  { steps, split, answer }: Plan,
): SplitKind | undefined {
  if (part !== null || setup.evaluation || progress.branch || answer) return undefined;
  // An overall plan may find that only one repository has to change.
  if (split.length < (setup.plansParts ? 1 : 2)) return undefined;
  return steps.length === 0 ? 'all' : 'rest';
}
