import type { Ancestry, Draft, Opening, Progress, TaskState } from '../../contracts/state.ts';

export function firstState(
  id: string,
  { setup, progress, installation, isQueued, group }: Opening,
): TaskState {
  return {
    format: 2,
    id,
    ...progress,
    setup,
    installation,
    ...(group && { group: { id: group, told: '' } }),
    draft: newDraft(),
    change: null,
    approval: null,
    pushed: null,
    hasFurtherRounds: false,
    hasHadFiles: false,
    ...(isQueued && { isQueued }),
    isWoken: false,
    checks: setup.checks,
    promptLimit: null,
    preview: '',
    reminders: 0,
    commandOutcomes: [],
    recordVersion: 0,
  };
}

export function newDraft(start: Partial<Draft> = {}): Draft {
  return {
    amends: null,
    isAmendment: false,
    isCaughtUp: false,
    sender: null,
    attempts: [],
    agent: { session: null, hasFallenBack: false },
    results: {},
    corrections: {},
    ...start,
  };
}

/** What the next version of the code is built on: the same as the last version, or else the last push, or the base. */
export function ancestryOf({ change, pushed, base }: TaskState): Ancestry {
  const known = change ?? pushed?.ancestry;
  if (known) return { base: known.base, parents: known.parents };
  if (!base) throw new Error('The base has not been pinned.');
  return { base, parents: [base.commit] };
}

export function reviewersOf({ reviewers, setup }: TaskState): string[] {
  return reviewers ?? setup.reviewers;
}

export function progressOf(state: TaskState): Progress {
  const { stage, status, outcome, revision, live, title, base, baseBehind } = state;
  const { model, publish, budget, blocked, branch, commit, pullRequest, waitingSince } = state;
  const position = { stage, status, outcome, revision, live, title, base, baseBehind };
  const { priority, reviewers, pendingFiles, split } = state;
  const work = { model, publish, budget, blocked, branch, commit, pullRequest, waitingSince };
  return { ...position, ...work, priority, reviewers, pendingFiles, split };
}
