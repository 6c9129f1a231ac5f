import { type Command, Option } from 'commander';

/** These load their code on demand: Temporal's SDK would slow every other command down. */
export function addServiceCommands(program: Command): void {
  program
    .command('up')
    .description('run everything: Temporal, the worker and the API')
    .option('--demo', 'with a sample repository and a scripted model')
    .option('--live', 'with --demo: use the configured model')
    .action(async (options) => (await import('./up.ts')).up(options));

  program
    .command('demo')
    .description('take a sample issue to a branch, and exit')
    .option('--live', 'use the configured model, not the scripted one')
    .action(async (options) => (await import('./demo.ts')).runDemo(options));

  program
    .command('api')
    .description('run the API alone')
    .action(async () => (await import('./roles.ts')).runApi());

  program
    .command('worker')
    .description('run a worker alone')
    .action(async () => (await import('./roles.ts')).runWorker());

  program
    .command('doctor')
    .description('say what is missing, and how to fix it')
    .option(
      '--model <name>',
      'check only this model or profile, with a short conversation; with --fix, use it',
    )
    .option('--repo <address>', "run this repository's set-up and checks instead, with no model")
    .option('--base <ref>', 'with --repo: a branch, tag or commit (default: the default branch)')
    .option('--write', 'with --repo: save what is detected as a new .hula.yml')
    .addOption(
      new Option('--fix', 'with --repo: if the tests do not run, have the model propose a recipe').conflicts(
        'write',
      ),
    )
    .option('--json', 'print JSON')
    .action(async (options, doctor: Command) => {
      const { repo, base, write, fix, model } = options;
      if (!(repo || base || write || fix)) return (await import('../doctor/installation.ts')).doctor(options);
      if (model && !fix)
        doctor.error("error: option '--model <name>' cannot be used with --repo, unless with --fix");
      return (await import('../doctor/repo.ts')).doctorRepo(options);
    });
}
