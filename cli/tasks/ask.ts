import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { type Explanation, explanationsIn } from '../../contracts/inquiries.ts';
import { InputError } from '../../lib/system/errors.ts';
import { type ApiClient, connect } from '../client.ts';
import { withRevisionOption } from '../options.ts';
import { lastSeen } from '../seen.ts';
import { colour, command, indented, inform, plain, print, printJson, verbatim } from '../terminal.ts';

const POLL_MS = 500;

interface AskOptions {
  revision?: number;
  at?: string;
  old?: boolean;
  wait: boolean;
  json?: boolean;
}

function renderExplanation({ author, revision, path, line, text, answer, problem }: Explanation): string {
  const place = path ? `, ${[path, line].filter(Boolean).join(':')}` : '';
  return [
    colour.bold(plain(`${author} asked about revision ${revision}${place}`)),
    indented(text, 2),
    answer
      ? `${colour.bold('The model answers')}\n${verbatim(answer, 2)}`
      : colour.yellow(plain(problem ? `No answer. ${problem}` : 'No answer yet.')),
  ].join('\n');
}

async function waitForAnswer(api: ApiClient, task: string, commandId: string): Promise<Explanation> {
  for (; ; await sleep(POLL_MS)) {
    const found = explanationsIn(await api.events(task)).find((one) => one.commandId === commandId);
    if (found?.answer || found?.problem) return found;
  }
}

async function ask(id: string, words: string[], options: AskOptions): Promise<void> {
  const api = connect();
  if (words.length === 0) {
    const explanations = explanationsIn(await api.events(id));
    return options.json
      ? printJson({ explanations })
      : print(explanations.map(renderExplanation).join('\n\n') || 'Nobody has asked anything.');
  }

  const task = await api.task(id);
  const [, path, line] = /^(.+?)(?::(\d+))?$/s.exec(options.at ?? '') ?? [];
  const commandId = randomUUID();
  const { isProcessed } = await api.send(id, 'ask', {
    id: commandId,
    revision: options.revision ?? lastSeen(task) ?? task.revision,
    text: words.join(' '),
    path,
    line: line ? Number(line) : undefined,
    side: options.old ? 'old' : undefined,
  });
  if (!isProcessed || !options.wait)
    return inform(`Asked. \`${command(`ask ${id}`)}\` shows the answer once there is one.`);

  const explanation = await waitForAnswer(api, id, commandId);
  if (options.json) printJson(explanation);
  else if (explanation.answer) print(renderExplanation(explanation));
  if (explanation.problem) throw new InputError(`No answer. ${explanation.problem}`);
}

export function addAskCommand(program: Command): void {
  withRevisionOption(program.command('ask <task> [question...]'))
    .description(
      'ask the model about a revision, without changing it; with no question, show the answers so far',
    )
    .option('--at <path:line>', 'the file or the line that you mean')
    .option('--old', 'the line is counted in the file before the change')
    .option('--no-wait', 'do not wait for the answer')
    .option('--json', 'print JSON')
    .action(ask);
}
