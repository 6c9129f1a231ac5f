import type { Command } from 'commander';
import type { Revision } from '../../contracts/content.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { DEFAULT_PRIORITY, PRIORITIES } from '../../contracts/priority.ts';
import type { DiffQuery } from '../../contracts/review.ts';
import { OUTCOMES, type TaskPage } from '../../contracts/task.ts';
import { elapsed, shorten } from '../../contracts/wording.ts';
import { InputError } from '../../lib/system/errors.ts';
import { type ApiClient, connect } from '../client.ts';
import { asNumber, repoAddressOf } from '../options.ts';
import { markSeen } from '../seen.ts';
import { command, indented, inform, plain, print, printJson, table } from '../terminal.ts';
import { followAndPresent, present, unfinishedPatch } from './present.ts';
import {
  renderCode,
  renderDiff,
  renderEvent,
  renderFiles,
  renderPendingFiles,
  renderRevisionHead,
  statusOf,
} from './render.ts';
import { renderPlan } from './render-plan.ts';

export function addReadingCommands(program: Command): void {
  program
    .command('list')
    .description('list tasks')
    .option('--mine', 'only those that wait for you, the most urgent first')
    .option('--queued', 'only those that are queued, the next first')
    .option('--priority <level>', PRIORITIES.join(', '))
    .option('--order <order>', 'newest, longest-wait or priority')
    .option('--status <status>', 'working, review, blocked or done')
    .option('--outcome <outcome>', OUTCOMES.join(', '))
    .option('--stage <stage>', 'files, plan, code, publish or pull-request')
    .option('--repo <address>', 'only those of this repository')
    .option('--search <text>', 'words of the title, key, id or repository')
    .option('--limit <number>', 'how many to show')
    .option('--cursor <cursor>', 'go on from an earlier page')
    .option('--ids', 'print only the ids, for the commands that take many')
    .option('--json', 'print JSON')
    .action(async ({ json, ids, mine, queued, ...filter }) => {
      const page = await connect().list({
        order: (mine || queued) && 'priority',
        queued: queued && 'true',
        ...filter,
        turn: mine && 'mine',
        repo: filter.repo && (await repoAddressOf(filter.repo)),
      });
      if (json) printJson(page);
      else if (ids) printIds(page);
      else printList(page);
    });

  program
    .command('show <task>')
    .description('show what a task has come to')
    .option('-r, --revision <number>', 'show this revision instead', asNumber)
    .option('--follow', 'follow the work until the task waits or ends')
    .option('--json', 'print JSON')
    .action(async (id: string, options: { revision?: number; follow?: boolean; json?: boolean }) => {
      const api = connect();
      const task = await api.task(id);
      if (options.revision !== undefined) {
        await printRevision(api, await api.revision(id, options.revision), options.json);
        if (options.revision !== task.revision) return;
        if (task.pendingFiles && task.status === 'review') {
          if (options.json) return;
          print(`\n${renderPendingFiles(task)}`);
        }
        return markSeen(task);
      }
      return options.follow ? followAndPresent(api, task, 0, options) : present(api, task, options);
    });

  program
    .command('diff <task>')
    .description('print the change; piped, it is a patch for git apply')
    .option('-r, --revision <number>', 'of this revision', asNumber)
    .option('--from <number>', 'against this code revision, in place of the base', asNumber)
    .option('--attempt <number>', 'of this attempt or candidate', asNumber)
    .option('--against <what>', 'base, or branch for what approving pushes to an open pull request')
    .action(async (id: string, query: DiffQuery) => {
      const api = connect();
      const patch =
        (Object.keys(query).length === 0 && (await unfinishedPatch(api, await api.task(id)))) ||
        (await api.diff(id, query));
      process.stdout.write(process.stdout.isTTY ? `${renderDiff(patch)}\n` : patch);
    });

  program
    .command('log <task>')
    .description("print the timeline, or a check's output")
    .option('--check <name>', 'print the output of this check')
    .option('--json', 'print JSON')
    .action(async (id: string, { check, json }: { check?: string; json?: boolean }) => {
      const api = connect();
      if (check !== undefined) return printCheck(api, id, check, json);
      const events = await api.events(id);
      return json ? printJson({ events }) : print(events.map(renderEvent).join('\n'));
    });
}

function printIds({ tasks, nextCursor }: TaskPage): void {
  for (const { id } of tasks) print(id);
  if (nextCursor) inform(`There are more: add --cursor ${nextCursor}`);
}

function printList({ tasks, nextCursor }: TaskPage): void {
  const rows = tasks.map((task) => [
    task.id,
    task.activity && !task.queuePosition
      ? `${statusOf(task)} (${shorten(task.activity, 40)})`
      : statusOf(task),
    task.priority === DEFAULT_PRIORITY ? '' : task.priority,
    task.waitingSince ? elapsed(Date.now() - Date.parse(task.waitingSince)) : '',
    `${task.issueKey ? `${task.issueKey} ` : ''}${shorten(task.title, 60)}`,
  ]);
  print(table(['TASK', 'STATUS', 'PRIORITY', 'WAITING', 'TITLE'], rows, 'No tasks.'));

  const waiting = tasks.find(({ status }) => status === 'review' || status === 'blocked');
  print(`\nNext: ${command(waiting ? `review ${waiting.id}` : 'start "Title" -d "Description" --repo URL')}`);
  if (nextCursor) print(`More: add --cursor ${nextCursor}`);
}

async function printRevision(api: ApiClient, revision: Revision, json = false): Promise<void> {
  if (json) return printJson(revision);
  print(`${renderRevisionHead(revision)}\n`);
  if (revision.kind === 'issue')
    print(indented(`${revision.issue.title}\n\n${revision.issue.description}`, 2));
  if (revision.kind === 'files') print(renderFiles(revision.files));
  if (revision.kind === 'plan') print(renderPlan(revision.plan, LIMITS.matchedFiles));
  if (revision.kind === 'code') print(await renderCode(revision.code, (blob) => api.blob(blob)));
}

async function printCheck(api: ApiClient, id: string, name: string, json = false): Promise<void> {
  const { checks } = await api.task(id);
  const check = checks.find((candidate) => candidate.name === name);
  if (!check)
    throw new InputError(
      `--check: must be one of: ${checks.map((other) => other.name).join(', ') || 'none yet'}`,
    );

  const output = check.log ? (await api.blob(check.log)).toString('utf8') : '';
  if (json) printJson({ ...check, output });
  else print(plain(output || check.summary || 'It printed nothing.'));
}
