import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandInput, CommandName } from '../../contracts/commands.ts';
import { latestWritten, warningsAt } from '../../contracts/events.ts';
import { describeApprovedSplit } from '../../contracts/parts.ts';
import { isGate, type Task } from '../../contracts/task.ts';
import { describeApprovedAnswer } from '../../contracts/wording.ts';
import { type ApiClient, ApiUnreachable } from '../client.ts';
import { renderProposals } from '../lessons.ts';
import { markSeen } from '../seen.ts';
import { colour, command, inform, plain, print, printJson } from '../terminal.ts';
import { renderNext } from './next.ts';
import {
  renderBlocked,
  renderCode,
  renderComments,
  renderEvent,
  renderFiles,
  renderHeader,
  renderPendingFiles,
} from './render.ts';
import { renderAnswer, renderPlan } from './render-plan.ts';

const POLL_MS = 250;
const OUTAGE_LIMIT_MS = 120_000;

export interface OutputOptions {
  json?: boolean;
  wait?: boolean;
}

/** Prints the timeline as it grows, until the task waits for a person or is done. It outlasts a restart of the API. */
export async function follow(api: ApiClient, id: string, lastSeen: number, write = print): Promise<Task> {
  let after = lastSeen;
  let answeredAt = Date.now();
  for (;;) {
    try {
      const task = await api.task(id);
      for (const event of await api.events(id, after)) {
        write(renderEvent(event));
        after = event.id;
      }
      if (task.status !== 'working') return task;
      answeredAt = Date.now();
    } catch (error) {
      // A connection that breaks in the middle of an answer is a TypeError.
      const isOutage = error instanceof ApiUnreachable || error instanceof TypeError;
      if (!isOutage || Date.now() - answeredAt > OUTAGE_LIMIT_MS) throw error;
    }
    await sleep(POLL_MS);
  }
}

/** What the task has come to: the content at its gate, the cause of its block, or its outcome. */
export async function renderTask(api: ApiClient, task: Task): Promise<string> {
  const { blocked, code, plan, pullRequest, branch } = task;
  const parts = [renderHeader(task, api.url)];

  if (blocked) {
    parts.push(renderBlocked(blocked));
  } else if (task.outcome === 'answered' && plan?.answer) {
    parts.push(renderAnswer(plan.answer));
  } else if (task.status === 'working') {
    parts.push(`${plain(task.activity ?? 'Working')}…`);
  } else if (task.status === 'review' && isGate(task.stage)) {
    if (task.pendingFiles) parts.push(renderPendingFiles(task));
    parts.push(
      code
        ? await renderCode(code, (blob) => api.blob(blob))
        : plan
          ? renderPlan(plan)
          : renderFiles(task.files),
    );
    if (task.hasAnswer) parts.push(describeApprovedAnswer(task.ticket));
    if (task.startsParts && plan) parts.push(describeApprovedSplit(plan));
    const open = code ? (await api.comments(task.id)).filter(({ resolved }) => !resolved) : [];
    if (open.length > 0) parts.push(renderComments(open));
    parts.push(
      ...warningsAt(await api.events(task.id), task.revision).map((text) => colour.yellow(plain(text))),
    );
  }
  if (branch)
    parts.push(plain(`Branch: ${branch}${pullRequest ? `\nPull request: ${pullRequest.url}` : ''}`));
  if (task.status === 'done') parts.push(...(await renderProposals(api, task.id)));
  return parts.join('\n\n');
}

export async function present(api: ApiClient, task: Task, { json }: OutputOptions): Promise<void> {
  if (json) printJson(task);
  else print(`${await renderTask(api, task)}\n\n${renderNext(task)}`);
  markSeen(task);
}

export async function followAndPresent(
  api: ApiClient,
  task: Task,
  lastSeen: number,
  options: OutputOptions,
): Promise<void> {
  const latest =
    options.wait === false ? task : await follow(api, task.id, lastSeen, options.json ? () => {} : print);
  if (!options.json && options.wait !== false) print();
  await present(api, latest, options);
}

/** Code that was written before the task blocked, and so is no revision yet. */
export async function unfinishedPatch(api: ApiClient, task: Task): Promise<Buffer | undefined> {
  const patch = task.blocked && task.stage === 'code' && latestWritten(await api.events(task.id))?.patch;
  return patch ? api.blob(patch) : undefined;
}

export async function lastEventId(api: ApiClient, id: string): Promise<number> {
  return (await api.events(id)).at(-1)?.id ?? 0;
}

/** Sends a command, and shows what comes of it. */
export async function decide<Name extends CommandName>(
  api: ApiClient,
  id: string,
  name: Name,
  body: CommandInput<Name>,
  options: OutputOptions,
): Promise<void> {
  const lastSeen = await lastEventId(api, id);
  const { task, isProcessed } = await api.send(id, name, body);
  if (isProcessed) return followAndPresent(api, task, lastSeen, options);

  if (options.json) printJson(task);
  inform(`Stored. A worker will act on it; \`${command(`log ${id}`)}\` shows when one has.`);
}
