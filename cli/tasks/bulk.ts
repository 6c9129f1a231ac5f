import type { Command } from 'commander';
import type { BulkInput, BulkName, BulkResult } from '../../contracts/bulk.ts';
import { PRIORITIES, type Priority } from '../../contracts/priority.ts';
import type { Budget } from '../../contracts/task.ts';
import { InputError } from '../../lib/system/errors.ts';
import { connect } from '../client.ts';
import { asList, budgetFrom, withBudgetOptions } from '../options.ts';
import { columns, plain, print, printJson } from '../terminal.ts';

const PENDING = 'A worker will act on it.';

interface Output {
  json?: boolean;
}

async function sendToAll<Name extends BulkName>(
  name: Name,
  body: BulkInput<Name>,
  { json }: Output,
): Promise<void> {
  const answer = await connect().json<BulkResult>(`/bulk/${name}`, body);
  const rows = answer.outcomes.map(({ task, result, reason }) => [
    task,
    result,
    plain(reason ?? (result === 'pending' ? PENDING : '')),
  ]);
  if (json) printJson(answer);
  else print(columns(rows).join('\n'));
  // An outcome has a code if the task refused the command, or could not be reached.
  if (answer.outcomes.some(({ code }) => code)) process.exitCode = 1;
}

function addAssignCommand(parent: Command): void {
  parent
    .command('assign <tasks...>')
    .description('change the priority or the reviewers of one task or many')
    .option('--priority <level>', PRIORITIES.join(', '))
    .option('--reviewers <names>', 'who is to review, in place of those named so far', asList)
    .option('--anyone', 'name no reviewer')
    .option('--json', 'print JSON')
    .action(
      (
        tasks: string[],
        options: Output & { priority?: Priority; reviewers?: string[]; anyone?: boolean },
      ) => {
        const { priority, reviewers, anyone } = options;
        if (anyone && reviewers) throw new InputError('--anyone: cannot go together with --reviewers.');
        if (!priority && !reviewers && !anyone)
          throw new InputError('Give --priority, --reviewers or --anyone.');
        return sendToAll('assign', { tasks, priority, reviewers: anyone ? [] : reviewers }, options);
      },
    );
}

export function addBulkCommands(program: Command): void {
  addAssignCommand(program);
  const bulk = program.command('bulk').description('cancel, resume or assign many tasks at once');
  bulk
    .command('cancel <tasks...>')
    .description('end these tasks')
    .option('--reason <text>', 'why')
    .option('--json', 'print JSON')
    .action((tasks: string[], options: Output & { reason?: string }) =>
      sendToAll('cancel', { tasks, reason: options.reason }, options),
    );
  withBudgetOptions(
    bulk.command('resume <tasks...>').description('go on from a block, but not from a question'),
  )
    .option('--double-budget', 'double each limit that a task has spent')
    .option('--model <name>', 'a model or profile; the tasks need not be blocked')
    .option('--json', 'print JSON')
    .action(
      (tasks: string[], options: Output & Partial<Budget> & { model?: string; doubleBudget?: boolean }) => {
        const { model, doubleBudget } = options;
        return sendToAll('resume', { tasks, budget: budgetFrom(options), model, doubleBudget }, options);
      },
    );
  addAssignCommand(bulk);
}
