import type { EventType, TaskEvent } from '../../../contracts/events.ts';
import { ENDINGS, type Fate, FUNNEL_STEPS, type FunnelStep } from '../../../contracts/insights.ts';
import type { Gate } from '../../../contracts/task.ts';
import type { Counts } from '../../store/tallies.ts';
import type { TaskRecord } from '../../store/tasks.ts';

interface Passage {
  /** Whether the task has got past the step, in any way. */
  isPast: boolean;
  /** Not where policy decides, or where the work to judge is a person's own. */
  applies: boolean;
  /** For a step that a person can do in the model's place. */
  isByHand?: boolean;
}

/** Puts a task under one heading at each step that it has come to. */
export function countFunnel({ setup: { review }, progress }: TaskRecord, events: TaskEvent[]): Counts {
  const has = (wanted: EventType, field: string, value: string): boolean =>
    events.some(({ type, data }) => type === wanted && data[field] === value);
  // A person's own version follows their edit at once, and is not the model's success.
  const wasGenerated = (kind: Gate): boolean =>
    events.some(
      ({ type, data }, index) =>
        type === 'revision' && data.kind === kind && events[index - 1]?.type !== 'edited',
    );
  const [hasPlan, hasCode] = [wasGenerated('plan'), wasGenerated('code')];
  const hasAnyCode = has('revision', 'kind', 'code');
  const isRaised = events.some(({ type }) => type === 'pull-request-opened');

  // A task that ended at a branch goes on in the pull request that is linked to it.
  const outcome = progress.outcome === 'branched' && isRaised ? null : progress.outcome;
  const isFinished = outcome !== null && !ENDINGS[outcome].isDropOff;

  const passages: Record<FunnelStep, Passage> = {
    planGeneration: { isPast: has('revision', 'kind', 'plan'), applies: true, isByHand: !hasPlan },
    planApproval: { isPast: has('approved', 'stage', 'plan'), applies: hasPlan && review.includes('plan') },
    codeGeneration: { isPast: hasAnyCode, applies: hasAnyCode || !isFinished, isByHand: !hasCode },
    raised: { isPast: isRaised, applies: hasCode && review.includes('code') },
    merged: { isPast: outcome === 'merged', applies: review.includes('code') },
  };
  const headingOf = ({ isPast, applies, isByHand }: Passage): Fate | 'count' => {
    if (isPast) return applies ? (isByHand ? 'byHand' : 'count') : 'skipped';
    if (!outcome) return 'open';
    return applies && !isFinished ? 'dropped' : 'exempt';
  };

  const counts: Counts = {};
  for (const step of FUNNEL_STEPS) {
    counts[`${step}.of`] = Number(passages[step].applies);
    counts[`${step}.${headingOf(passages[step])}`] = 1;
    if (!passages[step].isPast) break;
  }
  return counts;
}
