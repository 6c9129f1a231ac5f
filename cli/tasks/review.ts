import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import type { CommandInput, CommandName } from '../../contracts/commands.ts';
import { latestGate } from '../../contracts/rules.ts';
import { type Gate, isGate, isQuestion, resolveOption, type Task } from '../../contracts/task.ts';
import { InputError } from '../../lib/system/errors.ts';
import { type ApiClient, connect } from '../client.ts';
import { colour, command, plain, print } from '../terminal.ts';
import { editableAt, editInEditor } from './editor.ts';
import { renderNext } from './next.ts';
import { follow, lastEventId, renderTask } from './present.ts';
import { markSeen } from './seen.ts';

class Quit extends Error {}

type Ask = (question: string) => Promise<string>;
type Choices = Record<string, () => Promise<void>>;

export function addReviewCommand(program: Command): void {
  program
    .command('review [task]')
    .description('go through the gates of a task, one question at a time')
    .action(async (given: string | undefined) => {
      const api = connect();
      const waiting = async () => (await api.list({ turn: 'mine', order: 'longest-wait' })).tasks[0]?.id;
      const id = given ?? (await waiting());
      if (!id) return print(`No task waits for you.\n\nNext: ${command('list')}`);

      const input = createInterface({ input: process.stdin, terminal: false });
      const lines = input[Symbol.asyncIterator]();
      try {
        await review(api, id, async (question) => {
          process.stdout.write(colour.bold(`${question} `));
          const { value, done } = await lines.next();
          if (done) throw new Quit();
          return value.trim();
        });
      } finally {
        input.close();
      }
    });
}

async function review(api: ApiClient, id: string, ask: Ask): Promise<void> {
  let lastSeen = await lastEventId(api, id);
  let shown = '';
  for (;;) {
    const task = await follow(api, id, lastSeen);
    lastSeen = await lastEventId(api, id);
    const position = `${task.revision} ${task.status} ${task.waitingSince}`;
    if (position !== shown) print(`\n${await renderTask(api, task)}\n`);
    shown = position;
    markSeen(task);

    try {
      if (task.status === 'done' || (task.status === 'review' && !isGate(task.stage))) throw new Quit();
      await askForDecision(api, task, ask);
    } catch (error) {
      if (error instanceof Quit) return print(renderNext(task));
      if (!(error instanceof InputError)) throw error;
      print(colour.red(plain(error.message)));
    }
  }
}

async function askForDecision(api: ApiClient, task: Task, ask: Ask): Promise<void> {
  const { id, revision, blocked } = task;
  const stage = latestGate(task.stage);
  const send = async <Name extends CommandName>(name: Name, body: CommandInput<Name>): Promise<void> => {
    if ((await api.send(id, name, body)).isJudged) return;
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
    ...(blocked ? ways : { approve: () => send('approve', { revision }) }),
    ...(stage === 'code' &&
      !blocked && { 'push a branch only': () => send('approve', { revision, publish: 'branch' }) }),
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
    quit: () => Promise.reject(new Quit()),
  };

  const names = Object.keys(choices);
  const labels = [
    ...(options.length > 0 ? [`[${options.length > 1 ? '1-' : ''}${options.length}] an option`] : []),
    ...names.map((name) => `[${name[0]}]${name.slice(1)}`),
  ];
  const answer = (await ask(`${labels.join(', ')}?`)).toLowerCase();
  const option = /^\d+$/.test(answer) && options[Number(answer) - 1];
  if (option) return send('resume', { feedback: option, question });
  const choice = names.find((name) => answer !== '' && name.startsWith(answer));
  if (choice) await choices[choice]?.();
}
