import type { Code } from '../../contracts/content.ts';
import type { Criterion } from '../../contracts/evidence.ts';
import {
  accountOf,
  CONCERN_LABELS,
  CRITERION_LABELS,
  concernsOf,
  describeChecksRun,
  describeFurtherWork,
  describeScreenshot,
  describeShowing,
  placeOfConcern,
  SHOWING_CAVEAT,
} from '../../contracts/summary.ts';
import { diffstat } from '../../contracts/wording.ts';
import { colour, indented, plain, section, verbatim } from '../terminal.ts';

const MARKS: Record<Criterion['status'], string> = {
  shown: colour.green('✓'),
  'not-met': colour.red('✗'),
  'not-verified': colour.yellow('?'),
};

function renderCriterion(criterion: Criterion): string[] {
  const { status, text, note, command } = criterion;
  const detail = status === 'shown' ? `HULA ran this. It ${describeShowing(criterion)}:` : note;
  return [
    `  ${MARKS[status]} ${indented(`${CRITERION_LABELS[status]}: ${text}`, 4).trimStart()}`,
    ...[detail && indented(detail, 6), command && verbatim(`$ ${command}`, 6)].flatMap((line) =>
      line ? colour.dim(line) : [],
    ),
  ];
}

export function renderSummary(code: Code): string {
  const account = accountOf(code);
  const { criteria = [] } = code.evidence ?? {};
  const caveat = criteria.some(({ status }) => status === 'shown')
    ? [colour.dim(indented(SHOWING_CAVEAT, 2))]
    : [];
  const concerns = concernsOf(code).map((concern) => {
    const place = concern.path ? ` ${colour.cyan(plain(placeOfConcern(concern)))}` : '';
    return `  ${colour.yellow(CONCERN_LABELS[concern.kind])}${place}\n${indented(concern.text, 6)}`;
  });
  return [
    ...section(
      'What changed',
      [diffstat(code.files), ...(account ? [account.join(': ')] : [])].map((text) => indented(text, 2)),
    ),
    ...section('Look first', concerns),
    ...section('Criteria', [...criteria.flatMap(renderCriterion), ...caveat]),
    ...section(
      'What was run',
      [describeChecksRun(code), code.reproduction.summary, ...describeFurtherWork(code)].map((text) =>
        indented(text, 2),
      ),
    ),
    ...section(
      'Screenshots, on the page',
      (code.evidence?.screenshots ?? []).map((one) => indented(describeScreenshot(one), 2)),
    ),
  ].join('\n\n');
}
