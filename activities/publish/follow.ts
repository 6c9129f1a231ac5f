import { stripVTControlCharacters } from 'node:util';
import type { Comment } from '../../contracts/commands.ts';
import { type NewEvent, SYSTEM_ACTOR, type TaskEvent } from '../../contracts/events.ts';
import { pathProblem } from '../../contracts/fields.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { codeBlock } from '../../contracts/markdown.ts';
import { count, oneLine, shorten, shortHash } from '../../contracts/wording.ts';
import { findHosting } from '../../lib/config/connections.ts';
import { redact } from '../../lib/config/secrets.ts';
import { fetchHead, mergeCommits } from '../../lib/git/merge.ts';
import type {
  CiFailure,
  PullRequestHandle,
  PullRequestState,
  ReviewComment,
} from '../../lib/integrations/forge.ts';
import { ensureComment, markerOf } from '../../lib/integrations/markers.ts';
import { taskUrlOf } from '../../lib/integrations/pull-requests/approved.ts';
import { isAuthorized, isBotOrIgnored } from '../../lib/integrations/service.ts';
import { actorOf, readCommand } from '../../lib/integrations/tickets/commands.ts';
import { clip } from '../../lib/system/clip.ts';
import { TransientError } from '../../lib/system/errors.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { addEvent, mirrorOf, type Step } from '../shared/step.ts';
import { requireForge } from './publish.ts';

const LOG_CHARACTERS = 6_000;
const MOST_LOGS = 3;
const MOST_UNREVIEWED_ROUNDS = 10;
const PRAISE =
  /\b(lgtm|looks (good|great|fine)( to me)?|thanks?( you)?|thx|nice|great|approved?|ship it)\b|\+1/gi;

export interface FollowInput {
  number: number;
  branch: string;
  revision: number;
  /** While a revision is under way, feedback waits. */
  wantsNews: boolean;
}

/** `news` is feedback on the timeline that no code revision has answered yet. */
export async function checkPullRequest(step: Step, input: FollowInput): Promise<PullRequestState | 'news'> {
  const pull = requireForge(step).pullRequest(input.number);
  try {
    const { state, base } = await pull.read();
    if (state !== 'open') return state;
    await takeComments(step, input, pull);
    if (input.wantsNews) await takeFaults(step, input, base);
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    // The next look is the retry, unless the forge has said how long to wait.
    if (error.retryAfterMs && input.wantsNews) throw error;
  }

  const events = await step.store.timeline.list(step.task.id, { types: ['revised', 'revision'] });
  return input.wantsNews && events.at(-1)?.type === 'revised' ? 'news' : 'open';
}

function ask(
  step: Step,
  { revision }: FollowInput,
  event: Pick<NewEvent, 'key' | 'text' | 'sender'>,
  said: { feedback?: string; comments?: Comment[] },
): Promise<void> {
  return step.store.timeline.append(step.task.id, {
    ...event,
    type: 'revised',
    data: { stage: 'code', revision, feedback: '', comments: [], ...said },
  });
}

async function takeComments(step: Step, input: FollowInput, pull: PullRequestHandle): Promise<void> {
  const { store, settings, task } = step;
  const connection = findHosting(settings, task.setup.repo)?.connection;
  if (!connection) return;
  const remarks = (await pull.listComments()).filter(
    (remark) => !markerOf(remark) && !isBotOrIgnored(connection, remark.author) && !remark.isResolved,
  );

  for (const remark of remarks) {
    const key = `remark:${remark.id}`;
    if ((await store.claims.find(task.id, key)) !== undefined) continue;
    const command = readCommand(remark.text);
    const text = (command?.verb === 'revise' ? command.text : remark.text).trim();
    const actor = actorOf(connection, remark.author);

    const isDecision = !!command && command.verb !== 'revise';
    if (!input.wantsNews && !isDecision) continue;

    if (isPraise(text)) {
      await store.claims.settle(task.id, key);
      continue;
    }
    if (!(await isAuthorized(connection, pull, remark.author))) {
      await addEvent(
        step,
        'note',
        `A comment by ${actor} is passed over: they are not on the allow-list, and have no write access.`,
      );
    } else if (isDecision) {
      const markdown = `Here, any comment asks for a change. Decisions are made ${task.setup.ticket ? 'on the issue, or ' : ''}on [the task's page](${taskUrlOf(settings, task.id)}).`;
      await ensureComment(pull, {
        markdown,
        mentions: [remark.author],
        marker: sha256(task.id + key).slice(0, 16),
      });
    } else if (await isRunningAway(step, input)) {
      const cause = `${MOST_UNREVIEWED_ROUNDS} revisions in a row came from comments, with no person at the code gate`;
      await addEvent(
        step,
        'note',
        `A comment by ${actor} is passed over: ${cause}. Revise the task to go on.`,
      );
    } else {
      await ask(
        step,
        input,
        { key, sender: actor, text: `Commented on the pull request: ${shorten(oneLine(text), 200)}` },
        asFeedback(remark, text),
      );
    }
    await store.claims.settle(task.id, key);
  }
}

/** With no gate, a machine that answers each push with a comment would never let it end. */
async function isRunningAway({ store, task }: Step, { revision }: FollowInput): Promise<boolean> {
  if (task.setup.review.includes('code')) return false;
  const events = await store.timeline.list(task.id, { types: ['revised'] });
  const since = events.slice(events.findLastIndex(({ commandId }) => commandId !== null) + 1);
  return new Set([revision, ...since.map(({ data }) => data.revision)]).size > MOST_UNREVIEWED_ROUNDS;
}

function isPraise(text: string): boolean {
  return !/[\p{L}\p{N}?👎❌⛔🚫]/u.test(text.replace(PRAISE, '').replace(/^\/hula.*/s, '?'));
}

function asFeedback(
  { id, path, line, side = 'new' }: ReviewComment,
  text: string,
): { feedback?: string; comments?: Comment[] } {
  if (!path || pathProblem(path)) return { feedback: shorten(text, LIMITS.feedback) };
  return { comments: [{ id, path, line, side, text: shorten(text, LIMITS.commentText), resolved: false }] };
}

/** The revisions that HULA has started by itself since a person last asked for one. */
function automaticRounds(events: TaskEvent[]): number {
  const since = events.slice(events.findLastIndex(({ actor }) => actor !== SYSTEM_ACTOR) + 1);
  return new Set(since.map(({ data }) => data.revision)).size;
}

async function takeFaults(step: Step, input: FollowInput, base: string): Promise<void> {
  const { store, settings, task } = step;
  const mirror = mirrorOf(step);
  const [head, tip] = [await fetchHead(mirror, input.branch), await fetchHead(mirror, base)];
  if (!head || !tip) return;

  const faults: { key: string; text: string; describe(): Promise<string> }[] = (
    await requireForge(step).listFailures(head, input.number)
  ).map((failure, index) => ({
    key: `ci:${head}:${sha256(failure.name).slice(0, 12)}`,
    text: `CI fails on ${shortHash(head)}: ${shorten(failure.name, 100)}`,
    describe: () => describeFailure(failure, index < MOST_LOGS),
  }));
  if ((await mergeCommits(mirror, head, tip)).conflicts.length > 0) {
    faults.push({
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
  for (const { key, text, describe } of faults) {
    if ((await store.claims.find(task.id, key)) !== undefined) continue;
    if (isCapped) {
      await addEvent(
        { ...step, key },
        'note',
        `${text}. After ${count(most, 'automatic round')}, HULA waits until a person comments or revises.`,
      );
      continue;
    }
    await ask(step, input, { key, text }, { feedback: redact(await describe(), settings) });
    await store.claims.settle(task.id, key);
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
