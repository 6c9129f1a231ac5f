import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { count } from '../../contracts/wording.ts';
import { loadSettings } from '../../lib/config/settings.ts';
import {
  type Instance,
  readDataset,
  readRatings,
  readSubmissions,
  type Submission,
} from '../../lib/evaluation/input/dataset.ts';
import { writeReport } from '../../lib/evaluation/report/files.ts';
import { MEASURE_NAMES, percent } from '../../lib/evaluation/report/page.ts';
import { type Findings, scoreAll } from '../../lib/evaluation/score/index.ts';
import { openJudge } from '../../lib/evaluation/score/judge.ts';
import { EntityCounter, LEVELS } from '../../lib/evaluation/score/localization.ts';
import { MEASURES } from '../../lib/evaluation/score/summary.ts';
import { readEnvironments } from '../../lib/evaluation/tests/environments.ts';
import { InputError } from '../../lib/system/errors.ts';
import { columns, plain, print, printJson } from '../terminal.ts';
import { makeOutputFolder, Progress } from './progress.ts';

interface Options {
  out: string;
  repos?: string;
  environments?: string;
  judge?: string;
  humanScores?: string;
  onlyPredicted?: boolean;
  json?: boolean;
}

function isControl(name: string): boolean {
  return ['gold', 'empty'].includes(name) && !existsSync(name);
}

function controlsFor(instances: Instance[], model: string): Submission[] {
  return instances.map(({ instance_id, patch }) => ({
    instance: instance_id,
    model,
    patch: model === 'gold' ? patch : '',
    isFinished: true,
    hasRun: true,
  }));
}

export async function scoreDataset(dataset: string, predictions: string[], options: Options): Promise<void> {
  const { out, judge, humanScores } = options;
  if (humanScores && !judge)
    throw new InputError('--human-scores: needs --judge, whose scores they are held against.');
  if (options.repos && !existsSync(options.repos))
    throw new InputError(`--repos: there is no folder ${options.repos}.`);

  const settings = loadSettings();
  const progress = new Progress();
  const { warn, warnings } = progress;
  const instances = await readDataset(dataset, warn);
  const given = await readSubmissions(
    predictions.filter((name) => !isControl(name)),
    warn,
  );
  const predicted = new Set(given.map(({ instance }) => instance.toLowerCase()));
  const due = instances.filter(
    ({ instance_id }) =>
      !options.onlyPredicted || given.length === 0 || predicted.has(instance_id.toLowerCase()),
  );
  const input = {
    instances: due,
    submissions: [...given, ...predictions.filter(isControl).flatMap((model) => controlsFor(due, model))],
    ratings: humanScores ? await readRatings(humanScores, warn) : undefined,
  };
  const scoring = {
    settings,
    clones: options.repos,
    environments: options.environments ? readEnvironments(options.environments) : [],
    judge: judge ? openJudge(settings, judge, warn) : undefined,
    counter: new EntityCounter(),
  };
  makeOutputFolder(out);

  const findings = await scoreAll(scoring, input, warn, progress.show);
  progress.end();
  await writeReport(out, findings, {
    dataset: basename(dataset),
    instances: instances.length,
    judge,
    warnings,
  });

  const { models, byModel, agreement } = findings;
  const report = join(out, 'report.html');
  if (options.json) return printJson({ models, localization: byModel, agreement, warnings, report });
  const scored = `Scored ${findings.scores.length / models.length} of ${count(instances.length, 'instance')}.`;
  print(plain([...summaryOf(findings), '', `${scored} The report is ${report}`].join('\n')));
}

function summaryOf({ models, byModel }: Findings): string[] {
  const rates = MEASURES.map((measure) => [
    MEASURE_NAMES[measure],
    ...models.map(({ measures: { [measure]: estimate } }) => (estimate ? percent(estimate.value) : '-')),
  ]);
  const levels = LEVELS.map((level) => [
    `F1 by ${level}`,
    ...models.map(
      ({ model }) =>
        byModel
          .find((row) => row.model === model && row.granularity === level)
          ?.metrics.f1?.value.toFixed(3) ?? '-',
    ),
  ]);
  const broken = models.map(({ brokenEnvironments }) => String(brokenEnvironments));
  return columns([
    ['', ...models.map(({ model }) => model)],
    ...rates,
    ...levels,
    ...(broken[0] === '0' ? [] : [['Broken environments', ...broken]]),
  ]);
}
