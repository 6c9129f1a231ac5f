import type { Attempt } from '../../../contracts/state.ts';
import type { Proposal } from '../../../contracts/steps.ts';
import { stepInput, steps, unlessInterrupted } from '../../activities.ts';
import { addAttempts, updateAttempt } from '../draft.ts';
import type { Task } from '../task.ts';
import { ask, ifAble, isUnusable, once } from './ask.ts';
import { type Checked, checkAll, compareVerdicts, propose, prove } from './attempts.ts';
import type { Coder } from './coders.ts';

/** Writes several candidates side by side, and chooses by checks, a reproduction test, a vote, and last the model. */
export function voting(coder: Coder): (task: Task) => Promise<Proposal> {
  return async (task) => {
    const { draft } = task.state;
    if (draft.attempts.length === 0) addAttempts(task, ...(await writeCandidates(task, coder)));

    const candidates = await checkAll(task);
    const fit = leading(candidates, (a, b) => compareVerdicts(a.verdict, b.verdict));
    for (const candidate of fit) await prove(task, candidate);
    const proven = leading(
      fit,
      (a, b) => Number(!!b.evidence?.mendsReproducer) - Number(!!a.evidence?.mendsReproducer),
    );

    for (const candidate of candidates) {
      const voters = proven.includes(candidate)
        ? proven.filter(({ ballot }) => ballot?.key === candidate.ballot?.key)
        : [candidate];
      const votes = voters.reduce((sum, { ballot }) => sum + (ballot?.samples ?? 1), 0);
      updateAttempt(task, candidate, { votes });
    }
    const tied = leading(proven, (a, b) => (b.votes ?? 0) - (a.votes ?? 0));
    return propose(task, await breakTie(task, tied), 'unfit');
  };
}

/** Those that no other comes before. */
function leading<T>(items: T[], compare: (a: T, b: T) => number): T[] {
  return items.filter((item) => items.every((other) => compare(item, other) <= 0));
}

async function writeCandidates(task: Task, coder: Coder): Promise<Attempt[]> {
  const { state } = task;
  const { amends } = state.draft;
  const reproducer = await once(task, 'reproducer', () =>
    ifAble(ask(task, 'writeReproducer', 'Write a test that reproduces the bug', { amends: null })),
  );

  // Every sample runs to its end, so that one which blocks does not waste the others.
  const samples = await Promise.allSettled(
    Array.from({ length: state.setup.candidates }, (_, sample) =>
      once(task, `sample ${sample}`, () => coder(task, { amends, sample, reproducer })),
    ),
  );
  const changes = samples.flatMap((sample) => (sample.status === 'fulfilled' ? sample.value : []));
  const failures = samples.flatMap((sample) => (sample.status === 'rejected' ? [sample.reason] : []));
  const fatal = changes.length > 0 ? failures.find((failure) => !isUnusable(failure)) : failures[0];
  if (fatal) throw fatal;

  return unlessInterrupted(
    steps('Normalise the candidates').normaliseCandidates({ ...stepInput(state), changes }),
  );
}

async function breakTie(task: Task, tied: Checked[]): Promise<Checked> {
  const rivals = tied.filter(
    (candidate) => tied.find(({ ballot }) => ballot?.key === candidate.ballot?.key) === candidate,
  );
  const changes = rivals.map(({ change }) => change);
  const winner =
    rivals.length > 1 &&
    (await once(task, 'ranking', () =>
      ifAble(ask(task, 'rankCandidates', 'Rank the tied candidates', { changes })),
    ));
  return rivals.find(({ change }) => change === winner) ?? (rivals[0] as Checked);
}
