import type { Cause, Plan, PlanStep } from '../../contracts/content.ts';
import { describePlace, partsOf } from '../../contracts/parts.ts';
import {
  describeLines,
  describeMatches,
  groupLessons,
  REPRODUCTION_CAVEAT,
} from '../../contracts/wording.ts';
import { colour, indented, plain, section, verbatim } from '../terminal.ts';

const SHOWN_MATCHES = 10;

function bullets(items: string[] = []): string[] {
  return items.map((item) => `  - ${indented(item, 4).trimStart()}`);
}

function renderCause({ text, lines, reproduction }: Cause): string[] {
  const quotes = lines.flatMap((cited) => [
    `  ${colour.cyan(plain(`${cited.path}:${describeLines(cited)}`))}`,
    ...(cited.quote ? [verbatim(cited.quote, 6)] : []),
  ]);
  const run = reproduction
    ? [
        colour.dim(indented(REPRODUCTION_CAVEAT, 2)),
        verbatim(`$ ${reproduction.command}\n${reproduction.output}`, 6),
      ]
    : [];
  return [...section('Cause', [indented(text, 2), ...quotes]), ...section('Reproduction', run)];
}

function renderStep(step: PlanStep, mostMatches: number): string[] {
  const { action, path, to, change, files } = step;
  const more = (files?.length ?? 0) - mostMatches;
  const matches = [
    ...(files ?? []).slice(0, mostMatches),
    ...(more > 0 ? [`and ${more} more, which \`show --revision\` lists`] : []),
  ];
  return [
    `  ${action} ${colour.cyan(plain(to ? `${path} -> ${to}` : path))}${files ? plain(` (${describeMatches(step)})`) : ''}`,
    indented(change, 6),
    ...matches.map((match) => colour.dim(verbatim(match, 8))),
  ];
}

export function renderAnswer(answer: string): string {
  return `${colour.bold('Answer')}\n${verbatim(answer, 2)}`;
}

export function renderPlan(plan: Plan, mostMatches = SHOWN_MATCHES): string {
  const { understanding, summary, answer, cause, steps, criteria, assumptions, notes, questions } = plan;
  const reading = understanding
    ? [understanding.issue, `Today: ${understanding.current}`, `Intended: ${understanding.intended}`]
    : [];
  return [
    ...section(
      answer ? 'No change is proposed' : 'Plan',
      [...reading, summary].map((text) => indented(text, 2)),
    ),
    ...(cause ? renderCause(cause) : []),
    ...(answer ? [renderAnswer(answer)] : []),
    ...section(
      'Steps',
      steps.flatMap((step) => renderStep(step, mostMatches)),
    ),
    ...section('Acceptance criteria', bullets(criteria)),
    ...section('Assumptions', bullets(assumptions), colour.yellow),
    ...groupLessons(plan).flatMap(({ title, lessons }) =>
      section(title, bullets(lessons.map(({ id, text }) => `${text} (lesson ${id})`))),
    ),
    ...section('Notes for the coder', notes ? [indented(notes, 2)] : []),
    ...section('Questions (answer them as feedback)', bullets(questions), colour.yellow),
    ...section(
      steps.length > 0 ? 'This looks too big for one pull request. Proposed split' : 'Parts',
      partsOf(plan, '').flatMap((part, _, parts) => [
        indented(`${part.number}. ${part.title}`, 2),
        colour.dim(indented(describePlace(part, parts), 5)),
        ...(part.description ? [indented(part.description, 5)] : []),
      ]),
      steps.length > 0 ? colour.yellow : colour.bold,
    ),
    ...section('The interface between the parts', plan.interface ? [verbatim(plan.interface, 2)] : []),
  ].join('\n\n');
}
