import {
  ActivityFailure,
  ApplicationFailure,
  condition,
  continueAsNew,
  defineSignal,
  isCancellation,
  log,
  proxyActivities,
  setCurrentDetails,
  setHandler,
} from '@temporalio/workflow';
import { z } from 'zod';
import type { ConnectionActivities } from '../../activities/types.ts';
import { inlineText } from '../../contracts/markdown.ts';
import type { Dispatch } from '../../contracts/steps.ts';
import { send } from '../dispatch.ts';
import { blockedBy } from '../failures.ts';
import { historyIsLong } from '../history.ts';

const RETRY_DELAY_MS = 60_000;
const POLLS_PER_BRANCH_CHECK = 10;

const hintSchema = z
  .object({ issue: z.string().max(400).optional(), project: z.string().max(400).optional() })
  .catch({});

interface ConnectionState {
  cursors: Record<string, number>;
  issues: string[];
  projects: (string | null)[];
  /** Issues that met an outage, or that have more to give, to be read again with the next poll. */
  retries: string[];
  polls: number;
  pollAt: number;
}

const activities = (summary: string): ConnectionActivities =>
  proxyActivities<ConnectionActivities>({
    summary,
    startToCloseTimeout: '30 minutes',
    heartbeatTimeout: '10 seconds',
    retry: { maximumAttempts: 4 },
  });

/** Watches one tracker or forge. A webhook and a poll only say where to look, and then take the same path. */
export async function connectionWorkflow(name: string, carried?: ConnectionState): Promise<void> {
  const state = carried ?? { cursors: {}, issues: [], projects: [], retries: [], polls: 0, pollAt: 0 };
  setHandler(defineSignal<[unknown]>('wake'), (payload) => {
    const { issue, project } = hintSchema.parse(payload);
    if (issue) state.issues = [...new Set([...state.issues, issue])];
    if (project) state.projects = [...new Set([...state.projects, project])];
    if (!issue && !project) Object.assign(state, { pollAt: 0, polls: 0 });
  });

  for (;;) {
    if (historyIsLong()) return continueAsNew<typeof connectionWorkflow>(name, state);
    if (Date.now() >= state.pollAt && !(await poll(name, state))) return;

    const [issue, project] = [state.issues.shift(), state.projects.shift()];
    if (issue && (await carryOut(activities(`Read ${issue}`).readTicket(name, { id: issue }))) === 'again')
      state.retries.push(issue);
    if (project !== undefined)
      await carryOut(
        activities(`Look at ${project ?? 'the branches that people took'}`).readRepositories(name, {
          project,
        }),
      );

    const hasWork = (): boolean =>
      state.issues.length + state.projects.length > 0 || Date.now() >= state.pollAt;
    if (!hasWork()) await condition(hasWork, state.pollAt - Date.now());
  }
}

/** False if the connection has left the settings. */
async function poll(name: string, state: ConnectionState): Promise<boolean> {
  const retryAt = Date.now() + RETRY_DELAY_MS;
  state.pollAt = retryAt;
  const found = await activities('List the issues that have changed')
    .pollConnection(name, { cursors: state.cursors })
    .catch((error) => ({
      issues: [],
      cursors: state.cursors,
      problems: [blockedBy(error).reason],
      waitMs: RETRY_DELAY_MS,
    }));
  if (!found) return false;

  for (const problem of found.problems) log.warn(problem, { connection: name });
  setCurrentDetails(
    found.problems.map(inlineText).join('\n\n') ||
      `Watching ${Object.keys(found.cursors).join(', ') || 'no project'}`,
  );
  state.cursors = found.cursors;
  state.issues = [...new Set([...state.issues, ...state.retries.splice(0), ...found.issues])];
  if (state.polls++ % POLLS_PER_BRANCH_CHECK === 0) state.projects = [...new Set([...state.projects, null])];
  // A wake that came meanwhile has asked for another poll at once.
  if (state.pollAt === retryAt) state.pollAt = Date.now() + found.waitMs;
  return true;
}

async function carryOut(reading: Promise<Dispatch[] | null>): Promise<'again' | undefined> {
  try {
    const dispatches = (await reading) ?? [];
    for (const dispatch of dispatches) await send(dispatch);
    return dispatches.some(({ readsAgain }) => readsAgain) ? 'again' : undefined;
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    log.warn(blockedBy(error).reason);
    return error.cause instanceof ApplicationFailure && error.cause.nonRetryable ? undefined : 'again';
  }
}
