import { toMilliseconds } from '../../../contracts/fields.ts';
import { DEFAULT_PRIORITY, PRIORITIES } from '../../../contracts/priority.ts';
import { redact } from '../../config/secrets.ts';
import { BlockingError, TransientError } from '../../system/errors.ts';
import { findTracker } from '../index.ts';
import type { ChangedIssue } from '../tracker.ts';
import { type ConnectionStep, watchedSince } from './read-ticket.ts';
import { stopsCountSince } from './stops.ts';

/** Allows for clock skew and search index lag. Reading an issue twice is harmless. */
const OVERLAP_MS = 2 * 60_000;

export interface Poll {
  issues: string[];
  /** For each project, the time up to which its changes have been seen. */
  cursors: Record<string, number>;
  problems: string[];
  waitMs: number;
}

/** Lists changed issues in projects that are configured or have an open task. Projects fail independently. */
export async function pollConnection(
  step: ConnectionStep,
  { cursors }: Pick<Poll, 'cursors'>,
): Promise<Poll> {
  const { store, settings, connection, signal } = step;
  // With webhooks, polling only catches the ones that were lost.
  const waitMs = toMilliseconds(connection.pollEvery ?? (connection.webhookSecretEnv ? '10m' : '1m'));
  const poll: Poll = { issues: [], cursors: {}, problems: [], waitMs };
  const tracker = findTracker(settings, connection, signal);
  if (!tracker) return poll;
  // An issue that is closed before any other is read must count too.
  await stopsCountSince(step);

  const tickets = (await store.tasks.listOpen()).flatMap(({ setup }) =>
    setup.ticket?.connection === connection.name ? setup.ticket : [],
  );
  const changed: ChangedIssue[] = [];
  for (const project of new Set(
    [...connection.projects, ...tickets].map((entry) => entry.project.toLowerCase()),
  )) {
    const since = cursors[project] ?? Math.max(await watchedSince(step), Date.now() - 24 * 3_600_000);
    const now = Date.now();
    poll.cursors[project] = since;
    try {
      changed.push(...(await tracker.listChanged(project, since - OVERLAP_MS)));
      poll.cursors[project] = now;
    } catch (error) {
      if (!(error instanceof BlockingError)) throw error;
      poll.problems.push(redact(`${project}: ${error.message}`, settings));
      if (error instanceof TransientError) poll.waitMs = Math.max(poll.waitMs, error.retryAfterMs ?? 0);
    }
  }
  // Issues are read in this order, and the first to be read get the free places.
  const rank = ({ priority = DEFAULT_PRIORITY }: ChangedIssue): number => PRIORITIES.indexOf(priority);
  return { ...poll, issues: changed.sort((a, b) => rank(a) - rank(b)).map(({ id }) => id) };
}
