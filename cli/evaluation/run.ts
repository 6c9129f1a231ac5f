import { writeFile } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Evaluation, NewEvaluation, TotalBudget } from '../../contracts/evaluation.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { StrategyName } from '../../contracts/task.ts';
import { count, oneLine, shorten } from '../../contracts/wording.ts';
import { addressOf, type Instance, readDataset } from '../../lib/evaluation/input/dataset.ts';
import { safeFileName } from '../../lib/evaluation/report/files.ts';
import { InputError } from '../../lib/system/errors.ts';
import { type ApiClient, ApiUnreachable, connect } from '../client.ts';
import { command, inform, print, printJson, table } from '../terminal.ts';
import { makeOutputFolder, Progress } from './progress.ts';

const POLL_MS = 1_000;

interface Options extends TotalBudget {
  out: string;
  models?: string[];
  strategies?: StrategyName[];
  repos?: string;
  name?: string;
  limit?: number;
  parallel?: number;
  timeLimit?: string;
  wait: boolean;
  json?: boolean;
}

/** Only this much of an instance leaves for the service. */
function toSubject(instance: Instance, clones: string | undefined): NewEvaluation['instances'][number] {
  const [first = '', ...rest] = instance.problem_statement.trim().split(/\r?\n/);
  if (!oneLine(first)) throw new InputError('it has no problem_statement');
  const description = (first.length > LIMITS.title ? [first, ...rest] : rest).join('\n');
  return {
    id: instance.instance_id,
    repo: addressOf(instance, clones),
    base: instance.base_commit,
    issue: {
      title: shorten(oneLine(first), LIMITS.title),
      description: shorten(description, LIMITS.description),
    },
  };
}

export async function runEvaluation(dataset: string, options: Options): Promise<void> {
  const { out, models, strategies, parallel, timeLimit, calls, tokens, cost } = options;
  const progress = new Progress();
  const instances = (await readDataset(dataset, progress.warn))
    .slice(0, options.limit)
    .flatMap((instance) => {
      try {
        return toSubject(instance, options.repos);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        progress.warn(`${instance.instance_id} is left out: ${error.message}`);
        return [];
      }
    });
  if (instances.length === 0) throw new InputError(`${dataset}: has no instance that can run.`);
  if (options.wait) makeOutputFolder(out);

  const api = connect();
  const name = options.name ?? basename(dataset, extname(dataset));
  const started = await api.startEvaluation({
    name,
    instances,
    models,
    strategies,
    parallel,
    timeLimit,
    budget: { calls, tokens, cost },
  });
  inform(
    `${started.id} has ${count(started.trials, 'trial')}. It goes on if you press Ctrl-C; the same command follows it again.`,
  );
  if (!options.wait) return options.json ? printJson(started) : undefined;

  const evaluation = await follow(api, started, progress);
  const files = await writePredictions(api, evaluation.id, out);
  if (options.json) printJson({ ...evaluation, files });
  else print([describe(evaluation), ...files.map((file) => `Wrote ${file}`)].join('\n'));
  if (evaluation.status === 'stopped')
    throw new InputError(`The run has stopped. ${evaluation.reason} The same command goes on with it.`);
  if (!options.json)
    print(
      `\nNext: ${command(`eval score ${dataset} ${out}${options.repos ? ` --repos ${options.repos}` : ''}${options.limit ? ' --only-predicted' : ''}`)}`,
    );
}

function endedOf({ outcomes }: Evaluation): number {
  return Object.values(outcomes).reduce((sum, trials) => sum + trials, 0);
}

function describe({ outcomes, usage }: Evaluation): string {
  const spent = [
    count(usage.calls, 'call'),
    count(usage.tokens, 'token'),
    ...(usage.cost === null ? [] : [`cost ${usage.cost.toFixed(2)}`]),
  ];
  return `${outcomes.generated} generated, ${outcomes.failed} failed, ${outcomes['timed-out']} timed out; ${spent.join(', ')}`;
}

/** It waits through a restart of the service. */
async function follow(api: ApiClient, started: Evaluation, progress: Progress): Promise<Evaluation> {
  let evaluation = started;
  let isUnreachable = false;
  for (;;) {
    progress.show(
      endedOf(evaluation),
      evaluation.trials,
      isUnreachable ? 'HULA does not answer' : describe(evaluation),
    );
    if (evaluation.status !== 'running') break;
    await sleep(POLL_MS);
    const latest = await api
      .evaluation(started.id)
      .catch((error) => (error instanceof ApiUnreachable ? undefined : Promise.reject(error)));
    isUnreachable = !latest;
    evaluation = latest ?? evaluation;
  }
  progress.end();
  return evaluation;
}

/** SWE-bench takes one model a file. */
async function writePredictions(api: ApiClient, id: string, folder: string): Promise<string[]> {
  const texts = new Map<string, string>();
  for (const prediction of await api.predictions(id)) {
    const file = join(folder, `${safeFileName(prediction.model_name_or_path)}.jsonl`);
    texts.set(file, `${texts.get(file) ?? ''}${JSON.stringify(prediction)}\n`);
  }
  for (const [file, text] of texts) await writeFile(file, text);
  return [...texts.keys()];
}

export async function listEvaluations({ json }: { json?: boolean }): Promise<void> {
  const evaluations = await connect().evaluations();
  if (json) return printJson({ evaluations });
  const rows = evaluations.map((run) => [run.id, run.status, `${endedOf(run)}/${run.trials}`, describe(run)]);
  print(table(['RUN', 'STATUS', 'TRIALS', 'RESULTS'], rows, 'No runs.'));
}

export async function cancelEvaluation(id: string): Promise<void> {
  const { status } = await connect().cancelEvaluation(id);
  print(
    status === 'done' ? `${id} had ended.` : `${id} is stopping. Its \`eval run\` command goes on with it.`,
  );
}
