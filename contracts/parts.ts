import type { Plan } from './content.ts';

/** An entry of a plan's `split`, with its defaults filled in. */
export type Part = Required<Plan['split'][number]> & { number: number };

/** A part follows the one before it. In the same repository it needs that one's code, so it waits for the merge. */
export function partsOf({ split }: Pick<Plan, 'split'>, ownRepo: string): Part[] {
  return split.map(({ repo = ownRepo, ...part }, index) => {
    const after = part.after ?? (index > 0 ? [index] : []);
    const sharesRepo = after.some((number) => (split[number - 1]?.repo ?? ownRepo) === repo);
    const waitsFor = part.waitsFor ?? (sharesRepo ? 'merge' : 'approval');
    return { ...part, number: index + 1, repo, after, waitsFor };
  });
}

/** The shortest end of an address that tells it from the others. */
export function repoNameOf(repo: string, repos: string[]): string {
  const endOf = (address: string, segments: number): string =>
    address
      .replace(/\/?(\.git)?\/*$/, '')
      .split(/[/:]/)
      .slice(-segments)
      .join('/');
  const names = [1, 2, 3].flatMap((segments) =>
    repos.some((other) => other !== repo && endOf(other, segments) === endOf(repo, segments))
      ? []
      : endOf(repo, segments),
  );
  return names[0] ?? repo;
}

export function findRepo(given: string, repos: string[]): string | undefined {
  return repos.find((repo) => repo === given || repoNameOf(repo, repos) === given);
}

function listParts(numbers: number[]): string {
  return `part${numbers.length === 1 ? '' : 's'} ${new Intl.ListFormat('en').format(numbers.map(String))}`;
}

export function describeOrder({ after, waitsFor }: Pick<Part, 'after' | 'waitsFor'>): string {
  if (after.length === 0) return 'Starts at once';
  const verb = after.length === 1 ? 'is' : 'are';
  return waitsFor === 'merge'
    ? `Starts when ${listParts(after)} ${verb} merged`
    : `Starts when the code of ${listParts(after)} is approved`;
}

/** A part's repository and its place in the order, on one line. */
export function describePlace(part: Part, parts: Part[]): string {
  const repos = [...new Set(parts.map(({ repo }) => repo))];
  return `${repos.length > 1 ? `In ${repoNameOf(part.repo, repos)}. ` : ''}${describeOrder(part)}.`;
}

export function describeApprovedSplit({ steps }: Pick<Plan, 'steps'>): string {
  return steps.length > 0
    ? 'Approving goes on with these steps as part 1, and starts a task for each other part in its turn.'
    : 'Approving starts a task for each part in its turn, with its own gates and pull request.';
}
