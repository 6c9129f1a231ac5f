import { gitRef, repoAddress } from '../../contracts/fields.ts';
import { shortHash } from '../../contracts/wording.ts';
import { checkBase } from '../../lib/checks/baseline.ts';
import { type CheckRun, distinct } from '../../lib/checks/result.ts';
import { redact } from '../../lib/config/secrets.ts';
import { loadSettings } from '../../lib/config/settings.ts';
import type { Command } from '../../lib/environment/detect/project.ts';
import { findEnvironment } from '../../lib/environment/environment.ts';
import { Mirror } from '../../lib/git/mirror.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { checked, repoAddressOf } from '../tasks/options.ts';
import { renderCheck } from '../tasks/render.ts';
import { colour, indented, inform, plain, print, printJson } from '../terminal.ts';

const LAST_LINES = 15;

interface Options {
  repo?: string;
  base?: string;
  json?: boolean;
}

/** Shows what HULA would run on a repository, and runs it on the base, as a task would. */
export async function doctorRepo({ repo = '.', base: ref, json }: Options): Promise<void> {
  const settings = loadSettings();
  const mirror = new Mirror(checked('--repo', repoAddress, await repoAddressOf(repo)), settings);
  const { commit } = await mirror.resolveBase(ref === undefined ? null : checked('--base', gitRef, ref));
  const base = await Snapshot.of(mirror, commit);
  const environment = await findEnvironment(settings, mirror.repo, base);
  const { setup, fixers, checks } = environment;

  if (!json) {
    print(`${plain(mirror.repo)} at ${shortHash(commit)}`);
    print(
      [
        renderCommands('Set-up', setup),
        renderCommands('Fixers', fixers),
        renderCommands('Checks', checks),
      ].join('\n'),
    );
  }
  const runs = await checkBase(
    { settings, mirror, base, environment, owner: 'doctor', onProgress: (text) => inform(`${plain(text)}…`) },
    checks,
    true,
  );
  const results = runs.map((run, index) => ({
    ...run,
    command: checks[index]?.run,
    findings: distinct(run.findings),
    output: redact(run.output, settings),
  }));

  if (json) {
    const listed = (commands: Command[]) => commands.map(({ run, folder }) => ({ run, folder }));
    printJson({
      commit,
      setup: listed(setup),
      fixers: listed(fixers),
      checks: results.map(({ name, command, status, summary, findings, output }) => ({
        ...{ name, command, status, summary, output },
        findings: findings.map(({ source: _source, ...finding }) => finding),
      })),
    });
  } else {
    print(renderResults(results));
  }
  // Findings on the base are not an error here. A check that cannot run is.
  process.exitCode = runs.some(({ status, wasStopped }) => status === 'skipped' || wasStopped) ? 1 : 0;
}

function renderCommands(title: string, commands: Command[]): string {
  const lines = commands.map(({ run, folder }) =>
    indented(folder === '.' ? run : `${run}  (in ${folder})`, 2),
  );
  return [colour.bold(title), ...(lines.length > 0 ? lines : ['  None.'])].join('\n');
}

/** A set-up that fails keeps every check from running, and is reported once. */
function areSkippedAlike(a: CheckRun, b: CheckRun): boolean {
  return (
    [a, b].every(({ status }) => status === 'skipped') && a.summary === b.summary && a.output === b.output
  );
}

function renderResults(runs: CheckRun[]): string {
  if (runs.length === 0)
    return 'No checks were found, so only syntax will be checked. Name yours in .hula.yml.';

  const lines = runs.flatMap((run) => {
    const alike = runs.filter((other) => other === run || areSkippedAlike(run, other));
    if (alike[0] !== run) return [];

    const name = alike.length > 1 ? `${run.name} and ${alike.length - 1} more` : run.name;
    const isExplained = run.status === 'passed' || run.isParsed || !run.output;
    const tail = run.output.trimEnd().split('\n').slice(-LAST_LINES).join('\n');
    return [
      renderCheck({ ...run, name, findings: run.isParsed ? run.findings : [] }),
      ...(isExplained ? [] : [colour.dim(indented(tail, 6))]),
    ];
  });
  const failed = runs.filter(({ status, wasStopped }) => status === 'failed' && !wasStopped);
  const advice = [
    failed.some(({ isParsed }) => isParsed) && 'The findings above will not count against a change.',
    failed.some(({ isParsed }) => !isParsed) &&
      'A check that fails with no findings shows as skipped, unless a change adds to its output. If it lacks something, give your own `setup` in .hula.yml.',
  ];
  return [colour.bold('On this commit'), ...lines, ...advice.filter(Boolean)].join('\n');
}
