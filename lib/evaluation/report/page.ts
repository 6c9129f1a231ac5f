import { count } from '../../../contracts/wording.ts';
import type { Findings } from '../score/index.ts';
import { LEVELS, METRICS, type Metric } from '../score/localization.ts';
import { isDivergent, type LevelSummary, MEASURES, type Measure } from '../score/summary.ts';
import type { Estimate } from '../statistics.ts';
import { type Content, html, Markup, table } from './html.ts';
import { plot } from './plot.ts';

const MOST_LISTED = 100;

export interface ReportContext {
  dataset: string;
  instances: number;
  judge: string | undefined;
  warnings: string[];
}

export const MEASURE_NAMES: Record<Measure, string> = {
  generation_success: 'Generation success',
  file_recall: 'File recall',
  perfect_localization: 'Perfect localization',
  resolved: 'Tests passed (resolved)',
  judged_high_similarity: 'High similarity (model-judged)',
};
const METRIC_NAMES: Record<Metric, string> = {
  accuracy: 'Accuracy',
  precision: 'Precision',
  recall: 'Recall',
  f1: 'F1',
  mcc: 'MCC',
};

const STYLE = new Markup(`
  :root { color-scheme: light dark; --muted: light-dark(#585e70, #a0a6b7); --line: light-dark(#e2e4ea, #2b2f3a) }
  body { font: 15px/1.5 system-ui, sans-serif; max-width: 1080px; margin: 32px auto; padding: 0 16px }
  h2 { margin-top: 40px }
  p { max-width: 75ch }
  small { display: block; color: var(--muted); white-space: nowrap }
  summary { cursor: pointer; font-weight: 600; margin: 12px 0 }
  .plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(290px, 1fr)); gap: 20px; margin: 20px 0 }
  .scroll { overflow-x: auto }
  figure { margin: 0 }
  figcaption { font-weight: 600; padding-left: 8px }
  svg text { font-size: 12px; fill: currentColor }
  svg .tick { fill: var(--muted); text-anchor: middle; font-size: 10px }
  svg .value { text-anchor: end; font-weight: 600 }
  svg .track { fill: var(--line) }
  svg path { stroke: currentColor; stroke-width: 1.5; fill: none }
  table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
  th, td { text-align: left; vertical-align: top; padding: 6px 10px; border-bottom: 1px solid var(--line) }
`);

export const percent = (value: number): string => `${(value * 100).toFixed(1)}%`;
const decimal = (value: number): string => value.toFixed(3);

function cell(
  estimate: Estimate | undefined,
  format: (value: number) => string,
  showsCount = false,
): Content {
  if (!estimate) return 'not measured';
  const { value, low, high } = estimate;
  return html`${format(value)}<small>${format(low)} to ${format(high)}${showsCount && `, n = ${estimate.count}`}</small>`;
}

function folded(title: string, heads: string[], rows: Content[][]): Content {
  const more = rows.length - MOST_LISTED;
  return (
    rows.length > 0 &&
    html`<details><summary>${title} (${rows.length})</summary>${table(heads, rows.slice(0, MOST_LISTED))}
      ${more > 0 && html`<p>${more} more are not listed here.</p>`}</details>`
  );
}

function outcomes({ models, scores, agreement }: Findings, { judge }: ReportContext): Content {
  const measured = MEASURES.filter((measure) => models.some(({ measures }) => measures[measure]));
  const broken = new Map(
    scores.flatMap(({ instance, resolution }) =>
      resolution?.status === 'broken' ? [[instance.instance_id, resolution.reason]] : [],
    ),
  );
  const failed = scores.filter(({ patch }) => patch !== 'applied');
  const correlation = (value: number | undefined): string => value?.toFixed(2) ?? 'undefined';

  return html`<h2>Outcomes</h2>
    <p>The five measures of the HULA paper. A patch that is missing, empty or does not apply counts against its model.
      ${judge && `Similarity is the opinion of the model ${judge}, from 1 to 4, of which 3 and up is high. No person gave it.`}
      ${agreement && `Against people's scores of ${count(agreement.pairs, 'change')}, Spearman's correlation is ${correlation(agreement.spearman)} and Pearson's ${correlation(agreement.pearson)}.`}
      ${broken.size > 0 && `The tests of ${count(broken.size, 'instance')} could not be relied on here, and count for no model.`}</p>
    <div class="plots">${measured.map((measure) =>
      plot(
        MEASURE_NAMES[measure],
        models.map(({ model, measures }) => ({ label: model, estimate: measures[measure] })),
        percent,
      ),
    )}</div>
    ${table(
      ['Model', ...MEASURES.map((measure) => MEASURE_NAMES[measure])],
      models.map(({ model, measures }) => [
        model,
        ...MEASURES.map((measure) => cell(measures[measure], percent, true)),
      ]),
    )}
    ${folded('Broken environments', ['Instance', 'Cause'], [...broken])}
    ${folded(
      'Without a usable patch',
      ['Instance', 'Model', 'Patch', 'Cause'],
      failed.map(({ instance, model, patch, problem }) => [instance.instance_id, model, patch, problem]),
    )}`;
}

function levelsTable(rows: LevelSummary[], byProject: boolean): Markup {
  const sorted = rows.toSorted(
    (a, b) =>
      a.project.localeCompare(b.project) || LEVELS.indexOf(a.granularity) - LEVELS.indexOf(b.granularity),
  );
  return table(
    [
      ...(byProject ? ['Project'] : []),
      'Level',
      'Model',
      'Issues',
      ...METRICS.map((metric) => METRIC_NAMES[metric]),
      'Divergent',
    ],
    sorted.map(({ project, granularity, model, issues, metrics, divergent }) => [
      ...(byProject ? [project] : []),
      ...[granularity, model, issues],
      ...METRICS.map((metric) => cell(metrics[metric], decimal)),
      html`${divergent}<small>${percent(divergent / issues)}</small>`,
    ]),
  );
}

function localization({ models, issues, byModel, byProject }: Findings): Content {
  const common = issues.filter(({ isCommon }) => isCommon).length / (LEVELS.length * models.length);
  const barsAt = (level: string) =>
    models.map(({ model }) => ({
      label: model,
      estimate: byModel.find((row) => row.model === model && row.granularity === level)?.metrics.f1,
    }));

  return html`<h2>Localization</h2>
    <p>How far a patch changes the same packages, classes and methods as the reference. These are macro averages over the
      ${count(common, 'issue')} that every model completed, less those whose reference changes nothing at a level.
      Accuracy is always near 1, since most of a repository is untouched. A divergent case both misses an entity and changes
      another, and may still be a right fix.</p>
    ${
      byModel.length > 0 &&
      html`<div class="plots">${LEVELS.map((level) => plot(`F1 by ${level}`, barsAt(level), decimal))}</div>
        ${levelsTable(byModel, false)}
        <details><summary>By project</summary>${levelsTable(byProject, true)}</details>`
    }
    ${folded(
      'Divergent cases',
      ['Issue', 'Model', 'Level', 'Shared', 'Only the patch', 'Only the reference'],
      issues
        .filter(isDivergent)
        .map(({ issue_key, model, granularity, tp, fp, fn }) => [issue_key, model, granularity, tp, fp, fn]),
    )}`;
}

/** One file that loads nothing and runs nothing. */
export function renderReport(findings: Findings, context: ReportContext): string {
  const { dataset, instances, warnings } = context;
  const scored = findings.scores.length / findings.models.length;
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
  <title>Evaluation of ${dataset}</title>
  <style>${STYLE}</style>
</head>
<body><main>
  <h1>Evaluation of ${dataset}</h1>
  <p>${count(findings.models.length, 'model')} on ${scored} of ${count(instances, 'instance')}. Ranges and the lines on the bars are 95%
    confidence intervals: Wilson's for rates, and a bootstrap over the issues for means. The CSV files beside this one hold every row.</p>
  ${folded(
    'Skipped',
    ['Cause'],
    warnings.map((warning) => [warning]),
  )}
  ${outcomes(findings, context)}
  ${localization(findings)}
</main></body>
</html>
`.text;
}
