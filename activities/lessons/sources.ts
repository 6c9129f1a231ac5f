import {
  type Decision,
  FROM_PULL_REQUEST,
  POLICY_ACTOR,
  SYSTEM_ACTOR,
  type TaskEvent,
} from '../../contracts/events.ts';
import type { LessonSource } from '../../contracts/lessons.ts';
import type { Blocked, PullRequest } from '../../contracts/task.ts';
import { findHosting } from '../../lib/config/connections.ts';
import { redact } from '../../lib/config/secrets.ts';
import { actorOf, readCommand } from '../../lib/integrations/comment-commands.ts';
import { markerOf } from '../../lib/integrations/markers.ts';
import { taskUrlOf } from '../../lib/integrations/pull-requests/approved.ts';
import { isAuthorized, isBotOrIgnored } from '../../lib/integrations/service.ts';
import { ownWords } from '../../lib/lessons/own-words.ts';
import { BlockingError } from '../../lib/system/errors.ts';
import { StorageError } from '../../lib/system/storage-errors.ts';
import { addEvent, type Step } from '../common/step.ts';
import { requireForge } from '../publish/publish.ts';
import { describeEdit } from './edits.ts';

type Said = Pick<LessonSource, 'kind' | 'quote' | 'path'>;

/** All that people who may decide said or changed in a task, and nothing that anyone else did. */
export async function findSources(step: Step): Promise<LessonSource[]> {
  const { store, settings, task } = step;
  const { pullRequest } = task.progress;
  const events = await store.timeline.list(task.id, {
    types: ['approved', 'revised', 'resumed', 'edited', 'revision', 'blocked'],
  });
  const onForge =
    pullRequest && (await unlessUnreadable(step, 'The pull request', readComments(step, pullRequest)));

  const plans = await store.revisions.all(task.id, 'plan');
  const planQuestions = [...plans.values()].flatMap(({ questions }) => questions);

  const sources: LessonSource[] = [];
  for (const event of events) {
    if (!event.verified || [SYSTEM_ACTOR, POLICY_ACTOR].includes(event.actor)) continue;
    const origin = { author: event.actor, event: event.id };
    if (event.commandId !== null && !event.commandId.startsWith(FROM_PULL_REQUEST)) {
      const url = `${taskUrlOf(settings, task.id)}?view=timeline&event=${event.id}`;
      const said =
        event.type === 'edited' ? await editOf(step, events, event) : wordsOf(events, event, planQuestions);
      sources.push(...said.map((one) => ({ ...one, ...origin, url })));
    } else if (pullRequest && !onForge) {
      // It was a comment on the pull request. The forge's own list is fuller, where it can be read.
      const forge = { kind: 'pull-request-comment', url: pullRequest.url } as const;
      sources.push(...wordsOf(events, event).map((one) => ({ ...one, ...origin, ...forge })));
    }
  }
  return [...sources, ...(onForge ?? [])]
    .filter(({ quote }) => quote)
    .map((source) => ({ ...source, quote: redact(source.quote, settings) }));
}

function wordsOf(events: TaskEvent[], event: TaskEvent, planQuestions: string[] = []): Said[] {
  const { feedback = '', comments = [], question } = event.data as Partial<Decision> & { question?: string };
  const earlier = events
    .filter(({ id }) => id < event.id)
    .map(({ data }) => data as Partial<Decision & Blocked>);
  // Whoever resolves a comment sends it again, and it may be someone else's.
  const known = new Set(earlier.flatMap((data) => data.comments ?? []).map(({ text }) => text));
  // The options of a question are the model's words, even once a person has chosen one.
  const options = question ? (earlier.findLast(({ reason }) => reason === question)?.options ?? []) : [];
  const chosen = options.find((option) => `${feedback}\n`.startsWith(`${option}\n`)) ?? '';
  // The page puts each of a plan's questions before its answer.
  const typed = planQuestions.reduce(
    (text, asked) => text.replaceAll(`Q: ${asked}\nA: `, ''),
    feedback.slice(chosen.length),
  );
  return [
    { kind: question ? 'answer' : 'feedback', quote: ownWords(typed), path: null },
    ...comments
      .filter(({ text }) => !known.has(text))
      .map(({ text, path }): Said => ({ kind: 'line-comment', quote: ownWords(text), path })),
  ];
}

async function editOf(step: Step, events: TaskEvent[], event: TaskEvent): Promise<Said[]> {
  const quote = await unlessUnreadable(step, 'An edit', describeEdit(step, events, event));
  return quote ? [{ kind: 'edit', quote, path: null }] : [];
}

/** Comments that came with an approval, or just before the merge, never became events. */
async function readComments(step: Step, { number, url }: PullRequest): Promise<LessonSource[] | undefined> {
  const connection = findHosting(step.settings, step.task.setup.repo)?.connection;
  if (!connection) return undefined;
  const pull = requireForge(step).pullRequest(number);
  const verdicts = new Map<string, boolean>();

  const sources: LessonSource[] = [];
  for (const comment of await pull.listComments()) {
    const { author, text, path = null } = comment;
    // A private comment would reach readers that the forge hides it from.
    if (markerOf(comment) || comment.isPrivate || isBotOrIgnored(connection, author)) continue;
    const quote = ownWords(readCommand(text)?.text ?? text);
    if (!quote) continue;
    if (!verdicts.has(author.id)) verdicts.set(author.id, await isAuthorized(connection, pull, author));
    if (verdicts.get(author.id))
      sources.push({
        kind: 'pull-request-comment',
        author: actorOf(connection, author),
        quote,
        path,
        event: null,
        url: comment.url ?? url,
      });
  }
  return sources;
}

/** A forge or a repository that is down costs only its own sources. */
async function unlessUnreadable<T>(step: Step, subject: string, reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (!(error instanceof BlockingError) || error instanceof StorageError) throw error;
    await addEvent(step, 'note', `${subject} could not be read for lessons: ${error.message}`);
    return undefined;
  }
}
