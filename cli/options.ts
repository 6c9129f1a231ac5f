import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import type { z } from 'zod';
import type { Budget } from '../contracts/task.ts';
import { validate } from '../contracts/validation.ts';
import { gitText, unlessRefused } from '../lib/git/run.ts';
import { InputError } from '../lib/system/errors.ts';

export function asNumber(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

export function asList(text: string): string[] {
  return text.split(',').flatMap((entry) => entry.trim() || []);
}

export function withOutputOptions(command: Command): Command {
  return command
    .option('--no-wait', 'return at once, without following the work')
    .option('--json', 'print the task as JSON');
}

export function withRevisionOption(command: Command): Command {
  return command.option(
    '-r, --revision <number>',
    'the revision that you saw (default: the last one shown to you)',
    asNumber,
  );
}

export function withBudgetOptions(command: Command): Command {
  return command
    .option('--calls <number>', 'budget: model calls', asNumber)
    .option('--tokens <number>', 'budget: tokens', asNumber)
    .option('--minutes <number>', 'budget: minutes of work', asNumber)
    .option('--cost <amount>', 'budget: money, where the model has a price', asNumber);
}

export function budgetFrom({ calls, tokens, minutes, cost }: Partial<Budget>): Partial<Budget> {
  return { calls, tokens, minutes, cost };
}

/** A folder here becomes the root of its working copy. Anything else is for the service to judge. */
export async function repoAddressOf(repo: string): Promise<string> {
  if (!existsSync(repo)) return /^\.\.?\//.test(repo) ? resolve(repo) : repo;
  const root = await unlessRefused(gitText(['rev-parse', '--show-toplevel'], { cwd: resolve(repo) })).catch(
    () => undefined,
  );
  return root || resolve(repo);
}

export function checked<T>(flag: string, schema: z.ZodType<T>, value: unknown): T {
  const result = validate(schema, value);
  if (!result.ok) throw new InputError(`${flag}: ${result.message}`);
  return result.value;
}
