import { LIMITS } from '../../contracts/limits.ts';
import type { Answer, ModelStepInput, StepInput } from '../../contracts/steps.ts';
import { count } from '../../contracts/wording.ts';
import { measureCoverage } from '../../lib/checks/coverage/measure.ts';
import { ochiai, rankMethods, type Suspect } from '../../lib/checks/coverage/ochiai.ts';
import { whyCommandsCannotRun } from '../../lib/environment/sandbox/probe.ts';
import { parseSearches, searchPrompt } from '../../lib/prompts/code-search.ts';
import { UnusableReply } from '../../lib/prompts/replies.ts';
import { WantsMore } from '../../lib/prompts/show.ts';
import { openCorpus } from '../../lib/search/index/corpus.ts';
import { lookUp } from '../../lib/search/lookups.ts';
import { InputError } from '../../lib/system/errors.ts';
import { issueOf } from '../../lib/tasks/view.ts';
import { askModel } from '../common/ask.ts';
import { loadBrief, loadCorrection } from '../common/brief.ts';
import { addEvent, openBase, openWorkspaceContext, type Step } from '../common/step.ts';
import { readChosenFiles } from './shortlist.ts';

const MOST_SUSPECTS = 8;
const PYTEST_ID = /[\w./-]{1,200}\.py(::\w+)+/g;

/** Returns the blob that lists the methods at which the failing tests point, or null if there are no such tests. */
export async function findSuspects(step: Step, input: StepInput): Promise<string | null> {
  const { store, task } = step;
  const { title, description } = await issueOf(store, task, input.live);
  const named =
    task.setup.failingTests.length > 0
      ? task.setup.failingTests
      : `${title}\n${description}`.match(PYTEST_ID)?.slice(0, 50);
  if (!named) return null;

  await addEvent(step, 'step', 'Measuring which lines each test runs');
  try {
    const suspects = await rankByCoverage(step, input, named);
    const lines = suspects.map(
      ({ path, method, line, score }) => `- ${score.toFixed(2)} ${method}, ${path}:${line}`,
    );
    await addEvent(
      step,
      'note',
      `The failing tests point at ${suspects.map(({ method, score }) => `${method} (${score.toFixed(2)})`).join(', ')}`,
    );
    return await store.blobs.put(lines.join('\n'));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    await addEvent(step, 'note', `The search goes on without the failing tests. ${error.message}`);
    return null;
  }
}

async function rankByCoverage(step: Step, input: StepInput, named: string[]): Promise<Suspect[]> {
  const problem = await whyCommandsCannotRun(step.settings, step.task.setup.repo);
  if (problem) throw new InputError(problem);

  const context = await openWorkspaceContext(step, input);
  const rows = await measureCoverage(context, named);
  // A test's id may lack the folder of its project, or the parameters of one of its cases.
  const isNamed = (test: string): boolean =>
    named.some((name) => test.includes(name) || name.endsWith(`/${test.replace(/\[.*/s, '')}`));
  const failing = rows.filter(({ test, passed }) => !passed && isNamed(test));
  if (failing.length === 0)
    throw new InputError(
      `None of them is among the failures of the ${count(rows.length, 'test')} that ran on the base.`,
    );

  const suspects = await rankMethods(
    context.base,
    ochiai(
      failing,
      rows.filter(({ passed }) => passed),
    ),
  );
  if (suspects.length === 0) throw new InputError('They run no method of the repository.');
  return suspects.slice(0, MOST_SUSPECTS);
}

/** One round: the model either searches or names the files. */
export async function searchCode(
  step: Step,
  input: ModelStepInput & { suspects: string | null },
): Promise<Answer> {
  const { blobs } = step.store;
  const { rounds = [] } = await loadCorrection(step, input);
  await addEvent(step, 'step', `Searching the code, round ${rounds.length + 1}`);

  const { mirror, base } = await openBase(step, input);
  const isLastRound = rounds.length >= LIMITS.searchRounds;
  const suspects = input.suspects ? await blobs.getText(input.suspects) : '';
  const brief = { ...(await loadBrief(step, input, base)), suspects, rounds, isLastRound };

  return askModel(step, input, {
    name: 'search',
    prompt: (tokens) => searchPrompt(brief, tokens),
    async read(reply) {
      const searches = parseSearches(reply);
      if (searches.length === 0) return blobs.putJson(await readChosenFiles(step, base, reply));
      if (isLastRound) throw new UnusableReply('it asks for more searches, and no rounds are left');

      const corpus = await openCorpus(mirror, step.settings.home, input.baseCommit);
      const results: string[] = [];
      for (const search of searches)
        results.push(`## ${JSON.stringify(search)}\n${await lookUp(mirror, corpus, search)}`);
      const wanted = searches.map(
        (search) => search.code ?? [search.class, search.method].filter(Boolean).join('.'),
      );
      throw new WantsMore(`it searched for ${wanted.join(', ')}`, { rounds: [results.join('\n')] });
    },
  });
}
