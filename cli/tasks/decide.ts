import { type Command, InvalidArgumentError } from 'commander';
import type { CommandInput } from '../../contracts/commands.ts';
import { taskId } from '../../contracts/fields.ts';
import {
  type Budget,
  type Gate,
  isQuestion,
  type PublishMode,
  resolveOption,
  type Task,
} from '../../contracts/task.ts';
import { InputError } from '../../lib/system/errors.ts';
import { readUserText } from '../../lib/system/user-files.ts';
import { type ApiClient, connect } from '../client.ts';
import {
  asNumber,
  budgetFrom,
  withBudgetOptions,
  withOutputOptions,
  withRevisionOption,
} from '../options.ts';
import { onlyOne } from '../repeats.ts';
import { lastSeen, markSeen, requireFilesSeen, requireSeen, sawOtherQuestion } from '../seen.ts';
import { command, inform, plain, print, printJson } from '../terminal.ts';
import { type AttachOptions, upload, withAttachOption } from './attachments.ts';
import { decide, type OutputOptions, present } from './present.ts';
import { renderBlocked } from './render.ts';

type Comments = NonNullable<CommandInput<'revise'>['comments']>;

interface ReviseOptions extends OutputOptions, AttachOptions {
  revision?: number;
  stage?: Gate;
  feedback?: string;
  feedbackFile?: string;
  comment?: Comments;
}

function addComment(text: string, earlier: Comments = []): Comments {
  const [, path, line, words] = /^(.+?):(?:(\d+):)?\s*(\S.*)$/s.exec(text) ?? [];
  if (!path || !words) throw new InvalidArgumentError('It must read PATH:LINE: TEXT.');
  return [...earlier, { path, line: line ? Number(line) : undefined, text: words }];
}

/** `hula cancel A B` would otherwise cancel A, with B as the reason. */
async function refuseSecondTask(api: ApiClient, text: string | undefined, flag: string): Promise<void> {
  const { data: id } = taskId.safeParse(text);
  const isTask = id && (await api.task(id).catch(() => undefined));
  if (isTask)
    throw new InputError(
      `${id} is a task, and this command takes only one. To send it as text, use ${flag}.${flag === '--reason' ? ` To end both, use \`${command('bulk cancel')}\`.` : ''}`,
    );
}

/** The open question, if there is one. A person who last saw another is shown it instead. */
function questionSeen(task: Task): string | undefined {
  const { blocked } = task;
  if (!blocked || !isQuestion(blocked)) return undefined;
  if (!sawOtherQuestion(task)) return blocked.reason;
  inform(`${renderBlocked(blocked)}\n`);
  markSeen(task);
  throw new InputError(
    'This is not the question that you last saw here. If your answer fits it, send it again.',
  );
}

async function answer(
  id: string,
  words: string[],
  options: OutputOptions & Pick<ReviseOptions, 'feedback' | 'feedbackFile' | 'attach'>,
): Promise<void> {
  const fromFile = options.feedbackFile && readUserText(options.feedbackFile);
  const text =
    onlyOne('answer', words.join(' ') || undefined, options.feedback, fromFile) ?? (options.attach && '');
  const api = connect();
  const task = await api.task(id);
  const { blocked } = task;
  if (!blocked || !isQuestion(blocked)) throw new InputError('No question waits for an answer.');
  if (text === undefined) return present(api, task, options);

  await refuseSecondTask(api, words[0], '--feedback');
  const feedback = words.length > 0 ? resolveOption(text, blocked.options) : text.trim();
  if (!feedback && !options.attach)
    throw new InputError(`answer: is empty. \`${command(`resume ${id}`)}\` lets the agent decide.`);
  const question = questionSeen(task);
  const { options: offered = [] } = blocked;
  if (
    words.length > 0 &&
    offered.length > 0 &&
    /^\d+$/.test(text) &&
    !offered[Number(text) - 1] &&
    !offered.includes(text)
  )
    throw new InputError(`There is no option ${text}. To send it as text, use --feedback.`);
  await decide(api, id, 'resume', { feedback, question, attachments: await upload(api, options) }, options);
}

export function addDecidingCommands(program: Command): void {
  const add = (usage: string, description: string): Command =>
    withOutputOptions(program.command(usage).description(description));
  const addWithFeedback = (usage: string, description: string): Command =>
    withAttachOption(add(usage, description));

  withRevisionOption(addWithFeedback('approve <task>', 'approve the revision that awaits review'))
    .option('--publish <how>', 'at the code gate: pull-request, branch or none')
    .option(
      '--files-revision <number>',
      'where the files wait with the plan: the list that you saw (default: the one shown to you)',
      asNumber,
    )
    .option('-m, --feedback <text>', 'a word for the next stage')
    .action(
      async (
        id: string,
        options: OutputOptions &
          AttachOptions & {
            revision?: number;
            filesRevision?: number;
            publish?: PublishMode;
            feedback?: string;
          },
      ) => {
        const api = connect();
        const task = await api.task(id);
        const revision = options.revision ?? requireSeen(task);
        await decide(
          api,
          id,
          'approve',
          {
            revision,
            filesRevision: options.filesRevision ?? requireFilesSeen(task, revision),
            publish: options.publish,
            feedback: options.feedback,
            attachments: await upload(api, options),
          },
          options,
        );
      },
    );

  withRevisionOption(
    addWithFeedback('revise <task> [feedback]', 'have this stage, or an earlier one, done again'),
  )
    .option('--stage <stage>', 'go back to files, plan or code')
    .option('-m, --feedback <text>', 'what to change')
    .option('--feedback-file <file>', 'read the feedback from a file')
    .option('-c, --comment <path:line: text>', 'a comment on one line; may be repeated', addComment)
    .action(async (id: string, given: string | undefined, options: ReviseOptions) => {
      const fromFile = options.feedbackFile && readUserText(options.feedbackFile);
      const feedback = onlyOne('feedback', given, options.feedback, fromFile);
      const api = connect();
      const task = await api.task(id);
      await refuseSecondTask(api, given, '--feedback');
      const revision = options.revision ?? lastSeen(task) ?? task.revision;
      await decide(
        api,
        id,
        'revise',
        {
          revision,
          feedback,
          stage: options.stage,
          comments: options.comment,
          attachments: await upload(api, options),
        },
        options,
      );
    });

  withBudgetOptions(addWithFeedback('resume <task>', 'go on from a block, or with another model'))
    .option('--model <name>', 'a model or profile; the task need not be blocked')
    .option('-m, --feedback <text>', 'a hint, or the answer to its question')
    .action(
      async (
        id: string,
        options: OutputOptions & AttachOptions & Partial<Budget> & { model?: string; feedback?: string },
      ) => {
        const { model, feedback } = options;
        const [api, budget] = [connect(), budgetFrom(options)];
        const question = questionSeen(await api.task(id));
        await decide(
          api,
          id,
          'resume',
          { budget, model, feedback, question, attachments: await upload(api, options) },
          options,
        );
      },
    );

  addWithFeedback(
    'answer <task> [text...]',
    "answer the agent's question, in words or by an option's number; with no text, show it",
  )
    .option('-m, --feedback <text>', 'the answer, as text even if it is a number')
    .option('--feedback-file <file>', 'read the answer from a file; - is standard input')
    .action(answer);

  add('cancel <task> [reason...]', 'end a task')
    .option('--reason <text>', 'why')
    .action(async (id: string, words: string[], options: OutputOptions & { reason?: string }) => {
      const reason = onlyOne('reason', words.join(' ') || undefined, options.reason);
      const api = connect();
      await refuseSecondTask(api, words[0], '--reason');
      await decide(api, id, 'cancel', { reason }, options);
    });

  add('pull-request <task>', 'open or link the pull request of a task that ended at a branch').action(
    async (id: string, { json }: OutputOptions) => {
      const task = await connect().raisePullRequest(id);
      if (json) printJson(task);
      else print(plain(task.pullRequest?.url ?? ''));
    },
  );

  add('wake <task>', 'look at the pull request and the base again').action(
    (id: string, options: OutputOptions) => decide(connect(), id, 'wake', {}, options),
  );
}
