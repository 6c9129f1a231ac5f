import { type Command, Option } from 'commander';
import { PRIORITIES, type Priority } from '../../contracts/priority.ts';
import {
  type Budget,
  type Gate,
  type PublishMode,
  STRATEGIES,
  type StrategyName,
} from '../../contracts/task.ts';
import { InputError } from '../../lib/system/errors.ts';
import { connect } from '../client.ts';
import { startGroup } from '../groups.ts';
import { asList, budgetFrom, repoAddressOf, withBudgetOptions, withOutputOptions } from '../options.ts';
import { onlyOne } from '../repeats.ts';
import { command, inform } from '../terminal.ts';
import { type AttachOptions, upload, withAttachOption } from './attachments.ts';
import { readIssueFile } from './issue-file.ts';
import { followAndPresent, lastEventId, type OutputOptions } from './present.ts';

const ONE_REPOSITORY = ['repo', 'base', 'files', 'failingTests', 'checks'];

interface StartOptions extends OutputOptions, AttachOptions, Partial<Budget> {
  repo?: string;
  repos?: string[];
  group?: boolean;
  issue?: string;
  base?: string;
  title?: string;
  description?: string;
  issueFile?: string;
  key?: string;
  strategy?: StrategyName;
  files?: string[];
  failingTests?: string[];
  checks?: string[];
  model?: string;
  review?: string[];
  reviewers?: string[];
  priority?: Priority;
  filesWithPlan?: boolean;
  modelReview?: boolean;
  publish?: PublishMode;
  remindAfter?: string;
  expireAfter?: string;
}

export function addStartCommand(program: Command): void {
  const start = program
    .command('start')
    .description('start a task, and follow it to its first gate')
    .argument('[title]', "the issue's title")
    .option(
      '--repo <address>',
      "a git URL or a local path (default: the one mapped to --issue, or else this folder's)",
    )
    .addOption(
      new Option('--repos <addresses>', 'two or more repositories, with commas between: starts a group')
        .argParser(asList)
        .conflicts(ONE_REPOSITORY),
    )
    .addOption(
      new Option('--group', 'start a group over the repositories that --issue is mapped to').conflicts(
        ONE_REPOSITORY,
      ),
    )
    .option('-i, --issue <link>', 'a link or key in a connected tracker, in place of a title')
    .option('--base <ref>', "a branch, tag or commit (default: the repository's default branch)")
    .option('-t, --title <text>', "the issue's title")
    .option('-d, --description <text>', "the issue's description")
    .option('-f, --issue-file <file>', 'a file with the title on its first line; - is standard input')
    .option('--key <key>', "the issue's key in your tracker")
    .option('--strategy <name>', `how the work is done: ${STRATEGIES.join(', ')}`)
    .option('--files <paths...>', 'the files to change, in place of a search for them')
    .option('--failing-tests <ids...>', 'tests that reproduce the bug, for autocoderover')
    .option('--checks <names>', 'the checks to run (default: all)', asList)
    .option('--model <name>', 'a model, or a profile in hula.yml')
    .option(
      '--review <gates>',
      "the gates that wait for a person, or none (default: the project's, or else files,plan,code)",
      asList,
    )
    .option('--reviewers <names>', 'who is to review', asList)
    .option('--files-with-plan', 'review the files and the plan in one decision (default: as hula.yml says)')
    .option('--no-files-with-plan', 'stop at the files first')
    .option('--priority <level>', `${PRIORITIES.join(', ')} (default: the tracker's, or else normal)`)
    .option('--model-review', 'have a model review the code first (default: as hula.yml says)')
    .option('--no-model-review', 'have no model review the code')
    .option('--publish <how>', 'pull-request, branch or none')
    .option('--remind-after <time>', 'remind at this interval while it waits, such as 12h')
    .option('--expire-after <time>', 'end the task after it has waited this long, such as 7d');

  withOutputOptions(withBudgetOptions(withAttachOption(start))).action(
    async (titleArgument: string | undefined, options: StartOptions) => {
      const { base, key, strategy, model, reviewers, publish, remindAfter, expireAfter } = options;
      const { files, failingTests, checks, modelReview, priority, filesWithPlan } = options;
      const fromFile = options.issueFile === undefined ? undefined : readIssueFile(options.issueFile);
      const title = onlyOne('title', titleArgument, options.title) ?? fromFile?.title;
      const typed = title && { title, key, description: options.description ?? fromFile?.description };
      const issue = options.issue ?? typed;
      if (!issue)
        throw new InputError(
          `title: is required. Give it as an argument${options.attach ? ' before --attach' : ''}, or use --issue or --issue-file.`,
        );
      if (options.issue && (title || options.description || key))
        throw new InputError('--issue: brings its own title, description and key.');
      if (options.issue && options.attach)
        throw new InputError(
          '--issue: brings its own attachments. Attach files in the tracker, or later to feedback.',
        );

      const api = connect();
      const attachments = await upload(api, options);
      const request = {
        issue: typeof issue === 'string' ? issue : { ...issue, attachments },
        review: options.review?.filter((gate) => gate !== 'none') as Gate[] | undefined,
        budget: budgetFrom(options),
        timers: { remindAfter, expireAfter },
        ...{ base, strategy, files, failingTests, checks, model, modelReview, reviewers, publish },
        ...{ priority, filesWithPlan },
      };
      if (options.repos || options.group) {
        const repos = options.repos && (await Promise.all(options.repos.map(repoAddressOf)));
        return startGroup(api, { ...request, repos }, options);
      }
      const repo = options.repo || !options.issue ? await repoAddressOf(options.repo ?? '.') : undefined;
      const { task, isNew } = await api.start({ ...request, repo });

      if (!isNew)
        inform(
          `The task ${task.id} is already open for this issue.${attachments ? ` Nothing was attached to it: use \`${command(`edit ${task.id} --attach`)}\`.` : ''}`,
        );
      else if (!options.json) inform(`Started ${task.id}. It goes on if you press Ctrl-C.`);
      await followAndPresent(api, task, isNew ? 1 : await lastEventId(api, task.id), options);
    },
  );
}
