import type { ReactNode } from 'react';
import { Link } from 'wouter';
import {
  ENDINGS,
  FATES,
  type Fate,
  type Figures,
  FUNNEL_STEPS,
  type FunnelStep,
  type Insights,
  PHASES,
  type Phase,
} from '../../contracts/insights.ts';
import { AGREEMENT, QUESTION_NAMES, QUESTIONS, STATEMENT_NAMES, STATEMENTS } from '../../contracts/survey.ts';
import { GATES, STAGES } from '../../contracts/task.ts';
import { count, elapsed } from '../../contracts/wording.ts';
import { taskPath } from '../data/client.ts';
import { capitalised, withVisibleControls } from '../ui/text.ts';
import { Meter, percent, Section, Table, Tile } from './parts.tsx';

const STEP_NAMES: Record<FunnelStep, string> = {
  planGeneration: 'Plan generated',
  planApproval: 'Plan approved',
  codeGeneration: 'Code generated',
  raised: 'Pull request raised',
  merged: 'Merged',
};
const PHASE_NAMES: Record<Phase, string> = {
  working: 'Working',
  review: 'Waiting for a reviewer',
  blocked: 'Blocked',
  pullRequest: 'In the pull request',
};
const PERIOD_NAMES: Record<Phase, string> = {
  working: 'run',
  review: 'wait',
  blocked: 'block',
  pullRequest: 'wait',
};
const FATE_NAMES: Record<Fate, string> = {
  dropped: 'ended here',
  byHand: 'written by hand',
  open: 'still open',
  skipped: 'went on, not counted',
  exempt: 'finished without this step',
};
const STOP_KINDS: Record<string, string[]> = {
  ...Object.fromEntries(
    Object.entries(ENDINGS).flatMap(([outcome, { name }]) =>
      outcome === 'merged' ? [] : [[name, [outcome]]],
    ),
  ),
  Blocked: ['blocked'],
  'In progress': ['working', 'review'],
};

function spending({ perMerge: { cost, tokens } }: Figures): string {
  if (cost !== null)
    return cost.toLocaleString('en-US', {
      minimumFractionDigits: 2,
      maximumFractionDigits: cost < 1 ? 4 : 2,
    });
  return tokens === null ? '–' : `${tokens.toLocaleString('en-US', { notation: 'compact' })} tokens`;
}

export function Funnel({ insights: { total, paper } }: { insights: Insights }): ReactNode {
  return (
    <Section
      title={`From ${count(total.tasks, 'task')} to ${count(total.funnel.merged.count, 'merge')}`}
      note="The mark on each bar is the rate that the HULA paper reports. A task counts at a step once it has passed or failed it. Evaluation runs and approvals by policy are left out."
    >
      <ol className="tiles">
        {FUNNEL_STEPS.map((step) => {
          const figures = total.funnel[step];
          const { count: passed, dropped, byHand, settledRate } = figures;
          return (
            <Tile key={step} title={STEP_NAMES[step]} figure={percent(settledRate)}>
              <Meter share={settledRate} mark={paper[step]} />
              <small>
                {passed} of {passed + dropped + byHand} · paper {percent(paper[step])}
              </small>
              {FATES.filter((fate) => figures[fate] > 0).map((fate) => (
                <small key={fate}>
                  {figures[fate]} {FATE_NAMES[fate]}
                </small>
              ))}
            </Tile>
          );
        })}
      </ol>
    </Section>
  );
}

export function Breakdown({
  insights: { groups },
  heading,
}: {
  insights: Insights;
  heading: string;
}): ReactNode {
  return (
    <Table
      label={`Rates by ${heading.toLowerCase()}`}
      heads={[heading, 'Tasks', ...FUNNEL_STEPS.map((step) => STEP_NAMES[step]), 'Cost per merge']}
      rows={groups.map((group) => [
        group.name,
        group.tasks,
        ...FUNNEL_STEPS.map((step) => percent(group.funnel[step].settledRate)),
        spending(group),
      ])}
    />
  );
}

export function Stops({ figures: { stops } }: { figures: Figures }): ReactNode {
  const tasksAt = (stage: string, states: string[]): number =>
    stops
      .filter((stop) => stop.stage === stage && states.includes(stop.state))
      .reduce((sum, { tasks }) => sum + tasks, 0);
  return (
    <Section title="Where tasks stop" note="Unmerged tasks, by their last or current stage.">
      <Table
        label="Tasks by stage"
        heads={['Stage', ...Object.keys(STOP_KINDS)]}
        rows={STAGES.map((stage) => [
          capitalised(stage.replace('-', ' ')),
          ...Object.values(STOP_KINDS).map((states) => tasksAt(stage, states) || '–'),
        ])}
      />
    </Section>
  );
}

export function TimeAndCost({ figures }: { figures: Figures }): ReactNode {
  const { minutes, periods, perMerge } = figures;
  const all = PHASES.reduce((sum, phase) => sum + minutes[phase], 0);
  return (
    <Section
      title="Time and cost"
      note="The mean length of one wait, or of the work between two. Each is counted once it ends."
    >
      <ul className="tiles">
        {PHASES.map((phase) => (
          <Tile
            key={phase}
            title={PHASE_NAMES[phase]}
            figure={periods[phase] ? elapsed((minutes[phase] * 60_000) / periods[phase]) : '–'}
          >
            <Meter share={all ? minutes[phase] / all : 0} />
            <small>
              {count(periods[phase], PERIOD_NAMES[phase])} · {percent(all ? minutes[phase] / all : null)} of
              the time
            </small>
          </Tile>
        ))}
        <Tile title="Cost per merge" figure={spending(figures)}>
          <small>
            {perMerge.cost === null && perMerge.tokens !== null
              ? 'Set a price for the model to see costs.'
              : 'Includes unmerged tasks.'}
          </small>
        </Tile>
      </ul>
    </Section>
  );
}

export function Gates({ figures: { gates } }: { figures: Figures }): ReactNode {
  return (
    <Section
      title="What people change"
      note="Difference is the share of paths, steps or changed lines that differ between the first and the approved revision."
    >
      <Table
        label="Changes by gate"
        heads={[
          'Gate',
          'Approved',
          'Ended unapproved',
          'Still open',
          'As first shown',
          'Revised',
          'Edited',
          'Mean difference',
        ]}
        rows={GATES.map((gate) => {
          const { approved, dropped, open, unchanged, revised, edited, difference } = gates[gate];
          return [
            capitalised(gate),
            approved,
            dropped,
            open,
            unchanged,
            revised,
            edited,
            percent(difference),
          ];
        })}
      />
    </Section>
  );
}

export function SurveyResults({ insights: { total, answers } }: { insights: Insights }): ReactNode {
  if (total.responses === 0)
    return <Section title="What people say">Nobody has answered the survey that follows a task.</Section>;
  return (
    <Section title="What people say" note={count(total.responses, 'response')}>
      <Table
        label="Ratings"
        heads={['Statement', ...AGREEMENT]}
        rows={STATEMENT_NAMES.map((name) => [STATEMENTS[name], ...total.ratings[name]])}
      />
      {QUESTION_NAMES.filter((name) => answers.some(({ question }) => question === name)).map((name) => (
        <details key={name} className="card padded">
          <summary>{QUESTIONS[name]}</summary>
          <ul className="stack tight">
            {answers
              .filter(({ question }) => question === name)
              .map(({ task, text }) => (
                <li key={task + text}>
                  {withVisibleControls(text)}
                  <small>
                    <Link href={taskPath(task)}>{task}</Link>
                  </small>
                </li>
              ))}
          </ul>
        </details>
      ))}
    </Section>
  );
}
