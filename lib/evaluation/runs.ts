import type { Issue } from '../../contracts/content.ts';
import {
  type Evaluation,
  type EvaluationPlan,
  type NewEvaluation,
  type Obstacle,
  type Prediction,
  TRIAL_OUTCOMES,
} from '../../contracts/evaluation.ts';
import { toMilliseconds } from '../../contracts/fields.ts';
import type { Blocked, StrategyName } from '../../contracts/task.ts';
import { EVALUATION_PREFIX } from '../../contracts/temporal.ts';
import { defaultModelName, hasPrices } from '../config/models.ts';
import { requireAllowedRepo } from '../config/repositories.ts';
import type { Settings } from '../config/settings.ts';
import type { EvaluationRecord } from '../store/evaluations.ts';
import type { Store } from '../store/store.ts';
import { InputError } from '../system/errors.ts';
import { slugOf } from '../system/slug.ts';
import { addTask, requireStrategy } from '../tasks/create.ts';

const TRIALS_AT_A_TIME = 200;

/** Any other block says nothing of the model's skill. */
const MODELS_OWN = /^(budget|model-(refused|unusable|window)|plan-unusable|agent-.*)$/;
const STOPPING_ALL = /^(total-budget|no-model|settings|model-(auth|quota|not-found|unavailable))$/;

/** What is tried. Each issue is a blob of its own, so that a trial need not read them all. */
interface Subjects {
  instances: { id: string; repo: string; base: string; issueBlob: string }[];
  models: string[];
  strategies: StrategyName[];
}

/** An instance goes through all models and strategies before the next, so a run that stops early can still be compared. */
function trialOf({ instances, models, strategies }: Subjects, number: number) {
  const instance = instances[Math.floor(number / (models.length * strategies.length))];
  const model = models[Math.floor(number / strategies.length) % models.length];
  const strategy = strategies[number % strategies.length];
  if (!instance || !model || !strategy) throw new Error(`There is no trial ${number}.`);
  return { instance, model, strategy };
}

export async function openEvaluation(
  store: Store,
  settings: Settings,
  wanted: NewEvaluation,
  requester: string,
): Promise<string> {
  const { name, parallel, timeLimit, budget } = wanted;
  const models = [...new Set(wanted.models ?? [defaultModelName(settings)])];
  const strategies = [...new Set(wanted.strategies ?? [settings.config.strategy])];
  for (const strategy of strategies) requireStrategy(settings.config, strategy);
  for (const repo of new Set(wanted.instances.map((instance) => instance.repo)))
    requireAllowedRepo(settings, repo);
  const unpriced = budget.cost && models.find((model) => !hasPrices(settings, model));
  if (unpriced) throw new InputError(`budget.cost: the model ${unpriced} has no price in hula.yml`);

  const instances: Subjects['instances'] = [];
  for (const { issue, ...instance } of wanted.instances)
    instances.push({ ...instance, issueBlob: await store.blobs.putJson(issue) });

  const subjectsBlob = await store.blobs.putJson<Subjects>({ instances, models, strategies });
  const id = `${EVALUATION_PREFIX}${slugOf(name)}-${subjectsBlob.slice(0, 6)}`;
  const trials = instances.length * models.length * strategies.length;
  await store.evaluations.open({
    id,
    requester,
    subjectsBlob,
    trials,
    limits: { parallel, timeLimit, budget },
  });
  return id;
}

/** The next trials that have not ended. */
export async function planTrials(store: Store, id: string, from: number): Promise<EvaluationPlan> {
  const { trials, limits } = await store.evaluations.get(id);
  const ended = new Set((await store.evaluations.listTrials(id)).map(({ number }) => number));
  return {
    trials: [...Array(trials).keys()]
      .filter((number) => number >= from && !ended.has(number))
      .slice(0, TRIALS_AT_A_TIME),
    parallel: limits.parallel,
    timeLimitMs: toMilliseconds(limits.timeLimit),
  };
}

/** Makes the trial's task, and says what it is. */
export async function openTrial(
  store: Store,
  settings: Settings,
  id: string,
  number: number,
  taskId: string,
): Promise<string> {
  const { subjectsBlob, requester } = await store.evaluations.get(id);
  const { instance, model, strategy } = trialOf(await store.blobs.getJson(subjectsBlob), number);
  const { repo, base, issueBlob } = instance;
  const issue = await store.blobs.getJson<Issue>(issueBlob);
  await addTask(
    store,
    settings,
    { repo, base, issue, model, strategy, review: [], publish: 'none' },
    { id: taskId, evaluation: id, requester, isVerified: true },
  );
  return `${instance.id}, ${model}, ${strategy}`;
}

/** Records how a trial ended, unless something other than the model ended it. */
export async function closeTrial(
  store: Store,
  id: string,
  number: number,
  taskId: string,
  hasTimedOut: boolean,
): Promise<Obstacle | null> {
  const { progress } = await store.tasks.get(taskId);
  const code = await store.revisions.live(taskId, 'code', progress.live);
  const events = await store.timeline.list(taskId, { types: ['blocked', 'model-call'] });
  const blocked = events.findLast(({ type }) => type === 'blocked')?.data as Blocked | undefined;
  if (blocked && !code && !MODELS_OWN.test(blocked.code))
    return { reason: blocked.reason, stopsAll: STOPPING_ALL.test(blocked.code) };
  const answer = (await store.revisions.live(taskId, 'plan', progress.live))?.answer;
  if (!blocked && !code && !answer && !hasTimedOut)
    return { reason: 'Someone cancelled it.', stopsAll: false };
  if (hasTimedOut && events.length === 0)
    return { reason: 'Its time ran out before the model had answered once.', stopsAll: false };

  const outcome = code ? 'generated' : hasTimedOut ? 'timed-out' : 'failed';
  const cause = answer ? `The model answered, and changed nothing: ${answer}` : blocked?.reason;
  const reason = outcome === 'failed' ? (cause ?? '') : '';
  await store.evaluations.addTrial(id, { number, taskId, outcome, reason, patchBlob: code?.patch ?? null });
  return null;
}

export async function describeEvaluation(store: Store, record: EvaluationRecord): Promise<Evaluation> {
  const { subjectsBlob: _subjects, limits, ...evaluation } = record;
  const trials = await store.evaluations.listTrials(record.id);
  const counts = TRIAL_OUTCOMES.map((kind) => [
    kind,
    trials.filter(({ outcome }) => outcome === kind).length,
  ]);
  return {
    ...evaluation,
    outcomes: Object.fromEntries(counts),
    budget: limits.budget,
    usage: await store.ledger.usageOfEvaluation(record.id),
  };
}

export async function listPredictions(
  store: Store,
  { id, subjectsBlob, trials }: EvaluationRecord,
): Promise<Prediction[]> {
  const subjects = await store.blobs.getJson<Subjects>(subjectsBlob);
  const predictions: Prediction[] = [];
  const ended = new Map((await store.evaluations.listTrials(id)).map((trial) => [trial.number, trial]));
  for (let number = 0; number < trials; number++) {
    const { taskId = null, outcome = 'not-run', reason = '', patchBlob } = ended.get(number) ?? {};
    const { instance, model, strategy } = trialOf(subjects, number);
    predictions.push({
      instance_id: instance.id,
      model_name_or_path: `${model}+${strategy}`,
      model_patch: patchBlob ? await store.blobs.getText(patchBlob) : '',
      outcome,
      reason,
      task: taskId,
    });
  }
  return predictions;
}
