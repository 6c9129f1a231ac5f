import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import type { CommandInput, CommandName } from '../../contracts/commands.ts';
import { latestGate } from '../../contracts/rules.ts';
import { type Gate, isGate, isQuestion, resolveOption, type Task, waitOf } from '../../contracts/task.ts';
import { InputError } from '../../lib/system/errors.ts';
import { type ApiClient, connect } from '../client.ts';
import { markSeen } from '../seen.ts';
import { colour, command, plain, print } from '../terminal.ts';
import { editableAt, editInEditor } from './editor.ts';
import { renderNext } from './next.ts';
import { follow, lastEventId, renderTask } from './present.ts';

class Quit extends Error {}
class Skip extends Error {}

type Ask = (question: string) => Promise<string>;
type Choices = Record<string, () => Promise<void>>;

export function addReviewCommand(program: Command): void {
  program
    .command('review [task]')
    .description('go through the gates of a task, one question at a time')
    .option('--all', 'go on to the next waiting task after each decision, the most urgent first')
    .action(async (given: string | undefined, { all = false }: { all?: boolean }) => {
      const api = connect();
      const input = createInterface({ input: process.stdin, terminal: false });
      const lines = input[Symbol.asyncIterator]();
      const ask: Ask = async (question) => {
        process.stdout.write(colour.bold(`${question} `));
        const { value, done } = await lines.next();
        if (done) throw new Quit();
        return value.trim();
      };

      try {
        const seen = new Set<string>();
        let id = given ?? (await findNext(api, seen));
        while (id) {
          if (!(await review(api, id, ask, seen, all))) return;
          id = await findNext(api, seen);
        }
        print(`No ${seen.size > 0 ? 'other ' : ''}task waits for you.\n\nNext: ${command('list')}`);
      } finally {
        input.close();
      }
    });
}

async function findNext(api: ApiClient, seen: Set<string>): Promise<string | undefined> {
  let cursor: string | undefined;
  do {
    const { tasks, nextCursor } = await api.list({ turn: 'mine', order: 'priority', cursor });
    const next = tasks.find((task) => !seen.has(waitOf(task)));
    if (next) return next.id;
    cursor = nextCursor ?? undefined;
  } while (cursor);
  return undefined;
}

/** True if the next task is wanted. `seen` gains the waits that are shown. */
async function review(
  api: ApiClient,
  id: string,
  ask: Ask,
  seen: Set<string>,
  movesOn: boolean,
): Promise<boolean> {
  let lastSeen = await lastEventId(api, id);
  let shown = '';
  for (;;) {
    const task = await follow(api, id, lastSeen);
    lastSeen = await lastEventId(api, id);
    const position = `${task.status} ${waitOf(task)}`;
    if (position !== shown) print(`\n${await renderTask(api, task)}\n`);
    shown = position;
    seen.add(waitOf(task));
    markSeen(task);

    try {
      if (task.status === 'done' || (task.status === 'review' && !isGate(task.stage)))
        throw movesOn ? new Skip() : new Quit();
      const sent = await askForDecision(api, task, ask);
      // One's own edit is still to be approved.
      if (movesOn && sent && sent !== 'edit') return true;
    } catch (error) {
      if (error instanceof Skip) return true;
      if (error instanceof Quit) {
        print(renderNext(task));
        return false;
      }
      if (!(error instanceof InputError)) throw error;
      print(colour.red(plain(error.message)));
    }
  }
}

/** Gives the command that was taken, if any. */
async function askForDecision(api: ApiClient, task: Task, ask: Ask): Promise<CommandName | undefined> {
  const { id, revision, blocked } = task;
  const stage = latestGate(task.stage);
  let sent: CommandName | undefined;
  const send = async <Name extends CommandName>(name: Name, body: CommandInput<Name>): Promise<void> => {
    sent = name;
    if ((await api.send(id, name, body)).isProcessed) return;
    print('Stored. A worker will act on it.');
    throw new Quit();
  };
  const revise = async (target: Gate): Promise<void> =>
    send('revise', { revision, stage: target, feedback: await ask('What should change?') });

  // A colleague may answer while this prompt waits.
  const question = isQuestion(blocked) ? blocked?.reason : undefined;
  const resume = async (): Promise<void> => {
    if (blocked?.code !== 'budget') return send('resume', { question });
    const [name = '', limit] = (await ask('Raise which limit, to what? (such as: calls 100)')).split(/\s+/);
    return send('resume', { budget: { [name]: Number(limit) } });
  };

  const options = (isQuestion(blocked) && blocked?.options) || [];
  const reply = async (text: string): Promise<void> => {
    if (text === '') return;
    return send('resume', { feedback: resolveOption(text, options), question });
  };
  const ways: Choices = isQuestion(blocked)
    ? { answer: async () => reply(await ask('Your answer?')), 'let the agent decide': resume }
    : { 'go on': resume };

  const choices: Choices = {
    ...(blocked
      ? ways
      : { approve: () => send('approve', { revision, filesRevision: task.pendingFiles ?? undefined }) }),
    ...(stage === 'code' &&
      !blocked &&
      !task.pullRequest && { 'push a branch only': () => send('approve', { revision, publish: 'branch' }) }),
    revise: () => revise(stage),
    edit: () =>
      editInEditor(api, task, editableAt(task), (content) => send('edit', { ...content, revision })),
    ...(stage !== 'files' && {
      async back() {
        const target = stage === 'plan' ? 'files' : await ask('To which stage, files or plan?');
        if (!isGate(target)) throw new InputError('The stage must be files or plan.');
        return revise(target);
      },
    }),
    'cancel the task': async () => send('cancel', { reason: await ask('Why?') }),
    'next task': () => Promise.reject(new Skip()),
    quit: () => Promise.reject(new Quit()),
  };

  const names = Object.keys(choices);
  const labels = [
    ...(options.length > 0 ? [`[${options.length > 1 ? '1-' : ''}${options.length}] an option`] : []),
    ...names.map((name) => `[${name[0]}]${name.slice(1)}`),
  ];
  const answer = (await ask(`${labels.join(', ')}?`)).toLowerCase();
  const option = /^\d+$/.test(answer) && options[Number(answer) - 1];
  const choice = names.find((name) => answer !== '' && name.startsWith(answer));
  if (option) await send('resume', { feedback: option, question });
  else if (choice) await choices[choice]?.();
  return sent;
}
