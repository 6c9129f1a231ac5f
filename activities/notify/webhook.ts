import type { TaskEvent } from '../../contracts/events.ts';
import { type Blocked, isQuestion } from '../../contracts/task.ts';
import { shorten } from '../../contracts/wording.ts';
import { proxyFor } from '../../lib/config/network.ts';
import { requireSecret } from '../../lib/config/secrets.ts';
import { maskOfTask } from '../../lib/evidence/secrets-of-task.ts';
import { taskUrlOf } from '../../lib/integrations/pull-requests/approved.ts';
import { BlockingError, retryAfterMs, rootMessageOf, TransientError } from '../../lib/system/errors.ts';
import { send } from '../../lib/system/http.ts';
import { issueOf } from '../../lib/tasks/view.ts';
import type { Step } from '../common/step.ts';

const TIMEOUT_MS = 20_000;

/** In Slack these three start links and mentions. Other chats act on a bare @, which an invisible character disarms. */
function plain(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/@(?=\w)/g, '@\u200b');
}

/** For chats that know no entities. Google Chat's links and mentions start with `<` too. */
function disarmed(text: string): string {
  return text.replace(/<|@(?=\w)/g, '$&\u200b');
}

/**
 * Posts `text` as Slack's incoming webhooks take it, beside fields for other programs. The format `text` has
 * no other field, since Google Chat refuses those that it does not know. The address is a secret.
 */
export async function notify(
  { store, settings, task, signal }: Step,
  urlEnv: string,
  event: TaskEvent,
): Promise<void> {
  const address = requireSecret(settings, urlEnv, 'notification', 'A notification has no address');
  const advice = `Check ${urlEnv}.`;
  if (!/^https?:\/\//.test(address) || !URL.canParse(address))
    throw new BlockingError('notification', `${urlEnv} is not a web address.`, advice);

  const mask = await maskOfTask(store, task.id);
  const title = mask(task.progress.title);
  const { stage, status, outcome, revision } = task.progress;
  const { reviewers } = task.setup;
  const url = taskUrlOf(settings, task.id);
  const blocked = event.type === 'blocked' ? (event.data as Blocked) : task.progress.blocked;
  const question =
    blocked && isQuestion(blocked)
      ? { text: mask(blocked.reason), options: (blocked.options ?? []).map(mask) }
      : null;
  const news = shorten(mask(event.text), 1_000) + (reviewers.length > 0 ? ` (${reviewers.join(', ')})` : '');
  const full = {
    text: `<${url}|${plain(title).replaceAll('|', '¦')}>: ${plain(news)}`,
    id: `${task.id}:${event.id}`,
    event: event.type,
    task: {
      id: task.id,
      url,
      title,
      stage,
      status,
      outcome,
      question,
      revision,
      reviewers,
      issueKey: (await issueOf(store, task, task.progress.live)).key ?? null,
    },
  };
  const isText = settings.config.notifications.some(
    (hook) => hook.urlEnv === urlEnv && hook.format === 'text',
  );
  const body = JSON.stringify(isText ? { text: `${disarmed(`${title}: ${news}`)}\n${url}` } : full);

  const init = {
    method: 'POST',
    body,
    headers: { 'content-type': 'application/json' },
    redirect: 'manual',
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  } as const;
  const response = await send(address, init, { proxy: proxyFor(settings, new URL(address))?.href }).catch(
    (error) => {
      throw new TransientError(
        'notification',
        `The webhook in ${urlEnv} failed: ${rootMessageOf(error)}`,
        advice,
      );
    },
  );
  await response.body?.cancel();
  if (response.ok) return;

  const reason = `The webhook in ${urlEnv} answered ${response.status}.`;
  const isTransient = response.status === 429 || response.status >= 500;
  throw isTransient
    ? new TransientError('notification', reason, advice, retryAfterMs(response.headers))
    : new BlockingError('notification', reason, advice);
}
