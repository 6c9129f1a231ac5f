import { posix } from 'node:path';
import type { Answer, ModelStepInput } from '../../contracts/steps.ts';
import { fitPlan, withCorrectedActions } from '../../lib/edit/fit-plan.ts';
import type { Snapshot } from '../../lib/git/snapshot.ts';
import { asOverallPlan } from '../../lib/groups/plan.ts';
import type { FileView } from '../../lib/prompts/file-views.ts';
import { isLockfile } from '../../lib/prompts/generated.ts';
import { parsePlanReply, planPrompt } from '../../lib/prompts/plan.ts';
import { UnusableReply } from '../../lib/prompts/replies.ts';
import { feedbackText, issueQuery } from '../../lib/prompts/sections.ts';
import { spansByPath, throwIfAskingToSee } from '../../lib/prompts/show.ts';
import { gatherContext } from '../../lib/search/context.ts';
import { openCorpus } from '../../lib/search/index/corpus.ts';
import { askModel } from '../common/ask.ts';
import { loadBrief, loadCorrection, textsForPrompt } from '../common/brief.ts';
import { describeChecks } from '../common/checks.ts';
import { withLessons } from '../common/guidance.ts';
import { addEvent, openBase, type Step } from '../common/step.ts';
import { withFeedback } from '../localize/shortlist.ts';

const MOST_IN_A_FOLDER = 30;

export async function generatePlan(step: Step, input: ModelStepInput): Promise<Answer> {
  const { store, task } = step;
  await addEvent(step, 'step', 'Writing the plan');

  const { mirror, base } = await openBase(step, input);
  const { places = [] } = await loadCorrection(step, input);
  const brief = await loadBrief(
    step,
    input,
    base,
    places.map(({ path }) => path),
  );
  const chosen = (await store.revisions.live(task.id, 'files', input.live)) ?? [];
  const previous = (await store.revisions.latest(task.id, 'plan'))?.content;

  const query = issueQuery(brief.issue, feedbackText(brief));
  const shown = [...new Set([...chosen, ...places].map(({ path }) => path))].filter(
    (path) => base.entries.has(path) && !isLockfile(path),
  );
  const texts = await textsForPrompt(base, shown);
  const spans = spansByPath(places);
  const views = shown.map((path): FileView => {
    const file = chosen.find((other) => other.path === path);
    const names = [file?.reason, file?.symbols, brief.issue.title, feedbackText(brief)].join('\n');
    const focus = { query, names, pinned: spans.get(path) ?? [] };
    return { path, text: texts.get(path), focus, isContext: !file };
  });
  const paths = chosen.map(({ path }) => path);
  const corpus = await openCorpus(mirror, step.settings.home, input.baseCommit);
  const context = await gatherContext(mirror, corpus, withFeedback(brief), paths);
  const neighbours = neighboursOf(base, paths, context.tests);
  const checks = await describeChecks(step, input, paths);

  return askModel(step, input, {
    name: 'plan',
    prompt: (tokens) =>
      planPrompt({ ...brief, chosen, views, context, neighbours, checks, previous }, tokens),
    async read(reply) {
      throwIfAskingToSee(reply, (path) => base.entries.has(path));
      const { plan, problems } = await fitPlan(base, withCorrectedActions(parsePlanReply(reply), base));
      if (problems.length > 0)
        throw new UnusableReply(`the plan does not fit the repository: ${problems.join(' ')}`);
      const { setup } = task;
      return store.blobs.putJson(
        setup.plansParts ? asOverallPlan(plan, setup, brief.issue) : await withLessons(step, plan),
      );
    },
  });
}

function neighboursOf(base: Snapshot, paths: string[], tests: string[]): string[] {
  const chosen = new Set(paths);
  const folders = new Map([...paths.map(posix.dirname), '.'].map((folder) => [folder, [] as string[]]));
  for (const path of base.entries.keys()) {
    if (!chosen.has(path)) folders.get(posix.dirname(path))?.push(path);
  }
  const siblings = [...folders.values()].flatMap((files) => files.slice(0, MOST_IN_A_FOLDER));
  return [...new Set([...tests.filter((path) => !chosen.has(path)), ...siblings])];
}
