import type { Code } from '../../contracts/content.ts';
import { publishedRevisionIn } from '../../contracts/events.ts';
import { repoNameOf } from '../../contracts/parts.ts';
import type { OtherRepository } from '../../lib/agent/tools/other-repositories.ts';
import { Mirror } from '../../lib/git/mirror.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { loadGroupState, type PartState } from '../../lib/groups/state.ts';
import { readableDiff } from '../../lib/prompts/generated.ts';
import type { GroupBrief } from '../../lib/prompts/group.ts';
import { tryRestoreChange } from '../../lib/tasks/changes.ts';
import { reposOf } from '../../lib/tasks/parts.ts';
import type { Step } from '../common/step.ts';

/** Only what a person has approved, or the policy, is shown to another part. */
async function approvedCodeOf({ store }: Step, { state, tasks }: PartState): Promise<Code | undefined> {
  const task = tasks.at(-1);
  if (!task || (state !== 'running' && state !== 'finished')) return undefined;
  const number = publishedRevisionIn(await store.timeline.list(task.id, { types: ['approved', 'pushed'] }));
  return number ? store.revisions.require(task.id, 'code', { code: number }) : undefined;
}

/** What a part is told of the others. */
export async function loadGroupBrief(step: Step): Promise<GroupBrief | undefined> {
  const { store, task } = step;
  if (!task.group || !task.part) return undefined;
  const { plan, parts, group } = await loadGroupState(store, task.group);
  const repos = group.repos.map(({ repo }) => repo);

  const described: GroupBrief['parts'] = [];
  for (const part of parts) {
    const code = part.number < task.part ? await approvedCodeOf(step, part) : undefined;
    const { branch, commit, outcome } = part.tasks.at(-1)?.progress ?? {};
    described.push({
      ...part,
      repo: repoNameOf(part.repo, repos),
      isInSameRepo: part.repo === task.setup.repo,
      change: code && {
        diff: readableDiff(await store.blobs.getText(code.patch)),
        notes: code.notes,
        isMerged: outcome === 'merged',
        place: branch && commit ? `commit ${commit} on the branch ${branch}` : undefined,
      },
    });
  }
  return (
    plan && {
      number: task.part,
      summary: plan.summary,
      interface: plan.interface,
      assumptions: plan.assumptions ?? [],
      parts: described,
    }
  );
}

/** The group's other repositories, each with the newest approved change of a part, or else as it was first read. */
export function otherRepositoriesOf(step: Step): OtherRepository[] {
  const { store, settings, signal, task } = step;
  const others = task.setup.repos?.filter(({ repo }) => repo !== task.setup.repo) ?? [];
  return others.map(({ repo, base }) => ({
    name: repoNameOf(repo, reposOf(task.setup)),
    async open() {
      const mirror = new Mirror(repo, settings, signal);
      const parts = task.group && task.part ? (await loadGroupState(store, task.group)).parts : [];
      for (const part of parts.filter((other) => other.repo === repo).toReversed()) {
        const code = await approvedCodeOf(step, part);
        if (code && (await tryRestoreChange(store, mirror, code)))
          return { mirror, baseCommit: code.base, files: await Snapshot.of(mirror, code.tree) };
      }

      const key = `base:${repo}`;
      const baseCommit =
        (await store.claims.find(task.id, key)) ??
        (await store.claims.setIfAbsent(task.id, key, (await mirror.resolveBase(base ?? null)).commit));
      await mirror.ensureCommit(baseCommit);
      return { mirror, baseCommit, files: await Snapshot.of(mirror, baseCommit) };
    },
  }));
}
