import { runCommandChecks } from '../../lib/checks/commands.ts';
import { Mirror } from '../../lib/git/mirror.ts';
import { Repo } from './repo.ts';

/** Runs commands as the checks of a small repository, and gives the results by name. */
export async function runChecks(settings, commands, { setup = [], timeout, signal } = {}) {
  const repo = Repo.create({ 'a.txt': 'content\n' });
  const mirror = new Mirror(repo.path, settings, signal);
  const { commit } = await mirror.resolveBase(null);
  const change = { tree: repo.git('rev-parse', 'HEAD^{tree}'), parents: [commit] };

  const checks = Object.entries(commands).map(([name, run]) => ({ name, run, timeout }));
  const runs = await runCommandChecks(settings, mirror, change, { setup, checks });
  return Object.fromEntries(runs.map((run) => [run.name, run]));
}
