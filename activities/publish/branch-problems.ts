import { stripVTControlCharacters } from 'node:util';
import { SYSTEM_ACTOR, type TaskEvent } from '../../contracts/events.ts';
import { codeBlock } from '../../contracts/markdown.ts';
import { count, shorten, shortHash } from '../../contracts/wording.ts';
import { redact } from '../../lib/config/secrets.ts';
import { fetchHead, mergeCommits } from '../../lib/git/merge.ts';
import type { CiFailure } from '../../lib/integrations/forge.ts';
import { clip } from '../../lib/system/clip.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { addEvent, mirrorOf, type Step } from '../common/step.ts';
import { requireForge } from './publish.ts';

import { type FollowInput, requestRevision } from './request-revision.ts';

const LOG_CHARACTERS = 6_000;
const MOST_LOGS = 3;

/** The revisions that HULA has started by itself since a person last asked for one. */
function automaticRounds(events: TaskEvent[]): number {
  const since = events.slice(events.findLastIndex(({ actor }) => actor !== SYSTEM_ACTOR) + 1);
  return new Set(since.map(({ data }) => data.revision)).size;
}

/** Failing CI, and conflicts with the base, each ask for a revision once. */
export async function takeProblems(step: Step, input: FollowInput, base: string): Promise<void> {
  const { store, settings, task } = step;
  const mirror = mirrorOf(step);
  const [head, tip] = [await fetchHead(mirror, input.branch), await fetchHead(mirror, base)];
  if (!head || !tip) return;

  const problems: { key: string; text: string; describe(): Promise<string> }[] = (
    await requireForge(step).listFailures(head, input.number)
  ).map((failure, index) => ({
    key: `ci:${head}:${sha256(failure.name).slice(0, 12)}`,
    text: `CI fails on ${shortHash(head)}: ${shorten(failure.name, 100)}`,
    describe: () => describeFailure(failure, index < MOST_LOGS),
  }));
  if ((await mergeCommits(mirror, head, tip)).conflicts.length > 0) {
    problems.push({
      key: `conflict:${head}`,
      text: `${base} has moved, and conflicts with the branch`,
      describe: async () => `Resolve the conflicts with ${base}.`,
    });
  }

  const { automaticRounds: most } = settings.config.publishing;
  const earlier = await store.timeline.list(task.id, { types: ['revised'] });
  const isCapped =
    automaticRounds(
      earlier.filter(({ data, actor }) => actor !== SYSTEM_ACTOR || data.revision !== input.revision),
    ) >= most;
  for (const { key, text, describe } of problems) {
    if ((await store.claims.find(task.id, key)) !== undefined) continue;
    if (isCapped) {
      await addEvent(
        { ...step, key },
        'note',
        `${text}. After ${count(most, 'automatic round')}, HULA waits until a person comments or revises.`,
      );
      continue;
    }
    const feedback = redact(await describe(), settings);
    if (await requestRevision(step, input, { key, text }, { feedback }))
      await store.claims.setIfAbsent(task.id, key);
  }
}

async function describeFailure(
  { name, url, description, readLog }: CiFailure,
  wantsLog: boolean,
): Promise<string> {
  const log = stripVTControlCharacters((wantsLog && (await readLog?.())) || '').replace(
    /^\d{4}-\d\d-\d\dT[\d:.]+Z /gm,
    '',
  );
  return [
    `The CI check "${name}" fails on the branch. Fix the cause if the change is to blame, and otherwise say why not. ${url}`.trim(),
    shorten(description, 1_000),
    log.trim() && `The end of its log:\n${codeBlock(clip(log.trim(), LOG_CHARACTERS, 0))}`,
  ]
    .filter(Boolean)
    .join('\n');
}
