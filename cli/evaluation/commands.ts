import { type Command, Option } from 'commander';
import { asList, asNumber } from '../options.ts';

const REPOS = ['--repos <folder>', 'local clones, as FOLDER/owner/name (default: fetch them)'] as const;
const ENVIRONMENTS = [
  '--environments <file>',
  "YAML that says how to set up and run each repository's tests",
] as const;

/** These load their code on demand: parsers and readers would slow every other command down. */
export function addEvaluationCommands(program: Command): void {
  const group = program.command('eval').description('measure models and strategies on your own repositories');

  group
    .command('mine')
    .description("build a data set from a repository's history")
    .requiredOption('--out <file>', 'the JSONL file to write')
    .option('--repo <address>', 'a git URL or a local path', '.')
    .option(
      '--rev <revision>',
      'the branch, tag or commit whose history is read (default: the default branch)',
    )
    .option('--issues <file>', "a tracker's CSV or JSON export (default: ask the connected tracker)")
    .option('--project <key>', 'the Jira project to ask, such as PAY')
    .option('--name <owner/name>', "what to call the repository (default: its address's last two parts)")
    .option('--max-files <number>', 'leave out fixes of more files', asNumber, 10)
    .option('--max-lines <number>', 'leave out fixes of more added and removed lines', asNumber, 500)
    .option('--each-commit', 'take every commit of an issue, not one')
    .option('--size <number>', "how many to draw (default: by Cochran's formula)", asNumber)
    .option('--all', 'take all, with no sample')
    .option('--seed <number>', 'of the sample', asNumber, 1)
    .option('--validate', 'run the tests before and after, to find FAIL_TO_PASS and PASS_TO_PASS')
    .option(...ENVIRONMENTS)
    .option('--json', 'print JSON')
    .action(async (options) => (await import('./mine.ts')).mineDataset(options));

  group
    .command('run <dataset>')
    .description(
      'have the service write a patch for each instance. The same command again goes on with the run',
    )
    .option('--out <folder>', 'for the predictions', 'predictions')
    .option('--models <names>', 'models or profiles (default: HULA_MODEL)', asList)
    .option('--strategies <names>', "(default: hula.yml's)", asList)
    .option(...REPOS)
    .option('--name <name>', "another name makes another run (default: the data set's)")
    .option('--limit <number>', 'only the first instances', asNumber)
    .option('--parallel <number>', 'trials at a time (default: 4)', asNumber)
    .option('--time-limit <time>', 'for a trial, doubled once on a time-out (default: 10m)')
    .option('--calls <number>', 'total budget: model calls', asNumber)
    .option('--tokens <number>', 'total budget: tokens', asNumber)
    .option('--cost <amount>', 'total budget: money, where the models have prices', asNumber)
    .option('--no-wait', 'return at once')
    .option('--json', 'print JSON')
    .action(async (dataset, options) => (await import('./run.ts')).runEvaluation(dataset, options));

  group
    .command('list')
    .description('list the latest runs')
    .option('--json', 'print JSON')
    .action(async (options) => (await import('./run.ts')).listEvaluations(options));

  group
    .command('cancel <run>')
    .description('stop a run, and keep the trials that have ended')
    .action(async (id) => (await import('./run.ts')).cancelEvaluation(id));

  group
    .command('score <dataset> <predictions...>')
    .description("score any agent's patches. `gold` stands for the reference patches, and `empty` for none")
    .option('--out <folder>', 'for the report', 'report')
    .option(...REPOS)
    .option(...ENVIRONMENTS)
    .option('--judge <model>', 'a model that scores similarity from 1 to 4')
    .option('--human-scores <file>', "people's scores from 1 to 4, to hold the judge against")
    .option('--only-predicted', 'leave out the instances that no model has a prediction for')
    .option('--json', 'print JSON')
    .action(async (dataset, predictions, options) =>
      (await import('./score.ts')).scoreDataset(dataset, predictions, options),
    );

  group
    .command('select <files...>')
    .description(
      'merge leaderboards into one ranking; or, with --at-least, pick projects from a table of metrics',
    )
    .option('--at-least <number>', 'the metrics on which a project must be above the threshold', asNumber)
    .addOption(new Option('--above <threshold>', '(default: median)').choices(['median', 'q3']))
    .option('--json', 'print JSON, not CSV')
    .action(async (files, options) => (await import('./select.ts')).select(files, options));
}
