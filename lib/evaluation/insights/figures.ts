import {
  FATES,
  type Figures,
  FUNNEL_STEPS,
  type Grouping,
  type Insights,
  type InsightsFilter,
  PAPER_RATES,
  PHASES,
} from '../../../contracts/insights.ts';
import { AGREEMENT, QUESTION_NAMES, STATEMENT_NAMES } from '../../../contracts/survey.ts';
import { GATES, OUTCOMES, STAGES } from '../../../contracts/task.ts';
import { asRepoIdentity } from '../../config/repositories.ts';
import type { Store } from '../../store/store.ts';
import type { SurveyResponse } from '../../store/surveys.ts';
import { addCounts, type Counts, type Tally } from '../../store/tallies.ts';
import { MILLION, refreshTallies } from './tally.ts';

const LATEST_RESPONSES = 50;
const DAY_MS = 86_400_000;

function byName<Name extends string, Value>(
  names: readonly Name[],
  valueFor: (name: Name) => Value,
): Record<Name, Value> {
  return Object.fromEntries(names.map((name) => [name, valueFor(name)])) as Record<Name, Value>;
}

function figuresOf(counts: Counts): Figures {
  const count = (...name: unknown[]): number => counts[name.join('.')] ?? 0;
  const ratio = (part: number, whole: number): number | null => (whole > 0 ? part / whole : null);
  const states = ['working', 'review', 'blocked', ...OUTCOMES] as const;
  const merges = count('merged.count');

  return {
    tasks: count('tasks'),
    funnel: byName(FUNNEL_STEPS, (step) => ({
      count: count(step, 'count'),
      of: count(step, 'of'),
      rate: ratio(count(step, 'count'), count(step, 'of')),
      ...byName(FATES, (fate) => count(step, fate)),
      settledRate: ratio(
        count(step, 'count'),
        count(step, 'count') + count(step, 'dropped') + count(step, 'byHand'),
      ),
    })),
    stops: STAGES.flatMap((stage) =>
      states.map((state) => ({ stage, state, tasks: count('stop', stage, state) })),
    ).filter(({ tasks }) => tasks > 0),
    minutes: byName(PHASES, (phase) => count('ms', phase) / 60_000),
    periods: byName(PHASES, (phase) => count('periods', phase)),
    gates: byName(GATES, (gate) => ({
      ...byName(
        ['reviewed', 'approved', 'dropped', 'open', 'unchanged', 'revised', 'edited'] as const,
        (subject) => count(gate, subject),
      ),
      difference: ratio(count(gate, 'difference') / MILLION, count(gate, 'approved')),
    })),
    perMerge: {
      cost: count('priced') > 0 ? ratio(count('cost') / MILLION, merges) : null,
      tokens: ratio(count('tokens'), merges),
    },
    responses: count('responses'),
    ratings: byName(STATEMENT_NAMES, (statement) =>
      AGREEMENT.map((_, index) => count('rating', statement, index + 1)),
    ),
  };
}

/** A week goes by its Monday. */
function groupOf(tally: Tally, by: Grouping): string {
  if (by === 'month') return tally.day.slice(0, 7);
  if (by !== 'week') return tally[by];
  const day = new Date(tally.day);
  return new Date(day.getTime() - ((day.getUTCDay() + 6) % 7) * DAY_MS).toISOString().slice(0, 10);
}

function withRepoIdentity(filter: InsightsFilter): InsightsFilter {
  return { ...filter, repo: filter.repo && asRepoIdentity(filter.repo) };
}

export async function readResponses(
  store: Store,
  filter: InsightsFilter,
  limit: number,
): Promise<SurveyResponse[]> {
  await refreshTallies(store);
  return store.surveys.list(withRepoIdentity(filter), limit);
}

export async function readInsights(store: Store, filter: InsightsFilter): Promise<Insights> {
  const { by, from, to } = filter;
  const responses = await readResponses(store, filter, LATEST_RESPONSES);

  const total: Counts = {};
  const groups = new Map<string, Counts>();
  for (const tally of await store.tallies.list(
    from || to || by === 'week' ? 'day' : 'month',
    withRepoIdentity(filter),
  )) {
    const name = groupOf(tally, by);
    groups.set(name, addCounts(groups.get(name) ?? {}, tally.counts));
  }
  for (const counts of groups.values()) addCounts(total, counts);

  return {
    paper: PAPER_RATES,
    total: figuresOf(total),
    groups: [...groups]
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([name, counts]) => ({ name, ...figuresOf(counts) })),
    answers: responses.flatMap(({ task, answers }) =>
      QUESTION_NAMES.flatMap((question) =>
        answers[question] ? { task, question, text: answers[question] } : [],
      ),
    ),
    choices: {
      repo: await store.tallies.listValues('repo'),
      model: await store.tallies.listValues('model'),
      strategy: await store.tallies.listValues('strategy'),
    },
  };
}
