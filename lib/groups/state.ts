import type { Plan } from '../../contracts/content.ts';
import { type Group, type GroupOutcome, type GroupPart, needsPerson } from '../../contracts/groups.ts';
import { describeOrder, type Part, partsOf } from '../../contracts/parts.ts';
import type { Outcome } from '../../contracts/task.ts';
import type { GroupDecisions, GroupRecord } from '../store/groups.ts';
import type { Store } from '../store/store.ts';
import type { TaskRecord } from '../store/tasks.ts';
import { InputError } from '../system/errors.ts';

const STOPPED: Partial<Record<Outcome, string>> = {
  cancelled: 'Its task was cancelled.',
  expired: 'Its task expired.',
  closed: 'Its pull request was closed.',
};

export interface PartState extends Part, Pick<GroupPart, 'state' | 'note'> {
  /** Oldest first. */
  tasks: TaskRecord[];
  /** Whether a task is to be made for it now. */
  isDue: boolean;
}

/** Where a group stands. It is worked out from its tasks each time, so it cannot disagree with them. */
export interface GroupState {
  group: GroupRecord;
  /** The task that made the plan. */
  lead: TaskRecord;
  tasks: TaskRecord[];
  plan: Plan | undefined;
  parts: PartState[];
}

export async function loadGroupState(store: Store, id: string): Promise<GroupState> {
  // A task's end is recorded after its approval, so read in this order, an ended lead is never seen without its plan.
  const first = await store.groups.find(id);
  if (!first) throw new InputError(`There is no group ${id}.`);
  const lead = await store.tasks.get(first.taskId);
  const group = (await store.groups.find(id)) ?? first;
  const others = (await store.tasks.listOfGroup(id)).filter((task) => task.id !== lead.id);
  const plan = group.revision
    ? await store.revisions.require(lead.id, 'plan', { plan: group.revision })
    : undefined;
  const tasks = [{ ...lead, part: plan?.steps.length ? 1 : null }, ...others];
  const parts = plan ? partStatesOf(partsOf(plan, lead.setup.repo), tasks, group.decisions) : [];
  return { group, lead, tasks, plan, parts };
}

export function partStatesOf(parts: Part[], tasks: TaskRecord[], decisions: GroupDecisions): PartState[] {
  const states: PartState[] = [];
  for (const part of parts) {
    const own = tasks.filter((task) => task.part === part.number);
    const earlier = prerequisitesOf(part, states);
    states.push({ ...part, tasks: own, isDue: false, ...stateOf(part, own, earlier, decisions) });
  }
  return states;
}

/** A dropped part is skipped, but not the parts that it waited for. */
function prerequisitesOf({ after }: Part, earlier: PartState[]): PartState[] {
  const numbers = new Set(after);
  for (const other of earlier.toReversed())
    if (other.state === 'dropped' && numbers.delete(other.number))
      for (const number of other.after) numbers.add(number);
  return earlier.filter(({ number }) => numbers.has(number));
}

function stateOf(
  part: Part,
  tasks: TaskRecord[],
  earlier: PartState[],
  { dropped, starts, problems, cancelled }: GroupDecisions,
): Pick<PartState, 'state' | 'note'> & { isDue?: true } {
  const progress = tasks.at(-1)?.progress;
  const stop = progress?.outcome && STOPPED[progress.outcome];
  const problem = problems[part.number];
  if (progress && !stop) return { state: progress.outcome ? 'finished' : 'running', note: '' };
  if (dropped.includes(part.number)) return { state: 'dropped', note: 'A person dropped it.' };
  if (cancelled) return { state: 'stopped', note: 'The group was cancelled.' };
  if (problem) return { state: 'stopped', note: `Its task could not be started. ${problem}` };

  const starting = { state: 'waiting', note: 'It is about to start.', isDue: true } as const;
  if (tasks.length < (starts[part.number] ?? 0)) return starting;
  if (stop) return { state: 'stopped', note: stop };

  const awaited = earlier.filter((other) => !isReady(other, part));
  const unmerged = awaited.find(({ state }) => state === 'finished');
  if (unmerged) {
    const branch = unmerged.tasks.at(-1)?.progress.branch;
    const ending = branch ? `ended at the branch ${branch}` : 'was not published';
    return { state: 'held', note: `Part ${unmerged.number} ${ending}. Start this part once that is merged.` };
  }
  if (awaited.length === 0) return starting;
  const after = earlier.map(({ number }) => number);
  return { state: 'waiting', note: `${describeOrder({ ...part, after })}.` };
}

function isReady({ state, tasks }: PartState, { waitsFor }: Part): boolean {
  const progress = tasks.at(-1)?.progress;
  if (needsNoMerge(progress?.outcome)) return true;
  return waitsFor === 'approval' && (state === 'finished' || (state === 'running' && !!progress?.commit));
}

export function needsNoMerge(outcome: Outcome | null | undefined): boolean {
  return outcome === 'merged' || outcome === 'answered';
}

/**
 * The branch that a part starts from, where the request's base will not do: a commit or a tag lacks what
 * the finished parts add, and a reviewer may have moved the plan's base.
 */
export function inheritedBaseOf({ lead, parts }: GroupState, { repo }: Part): string | undefined {
  const finished = parts.findLast((other) => other.repo === repo && other.state === 'finished');
  const moved = lead.setup.repo === repo && lead.progress.live.base ? lead.progress.base : undefined;
  return finished?.tasks.at(-1)?.progress.base?.branch ?? moved?.branch ?? moved?.commit;
}

/** What the group ends as, if nothing is left for it to do. */
export function dueOutcomeOf({ group, lead, tasks, plan, parts }: GroupState): GroupOutcome | null {
  if (tasks.some(({ progress }) => progress.status !== 'done')) return null;
  if (group.decisions.cancelled) return 'cancelled';
  if (!plan) return lead.progress.outcome === 'answered' ? 'answered' : 'cancelled';
  if (parts.some(({ state }) => state !== 'finished' && state !== 'dropped')) return null;

  const outcomes = parts.map(({ state, tasks }) =>
    state === 'finished' ? tasks.at(-1)?.progress.outcome : null,
  );
  if (outcomes.every((outcome) => !outcome)) return 'cancelled';
  return outcomes.every(needsNoMerge) && outcomes.includes('merged') ? 'merged' : 'finished';
}

export function statusOf({ group, plan, parts }: GroupState): Group['status'] {
  if (group.outcome) return 'done';
  if (!plan) return 'planning';
  return parts.some(needsPerson) && !group.decisions.cancelled ? 'blocked' : 'working';
}
