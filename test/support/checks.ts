import { checkChange as check } from '../../lib/checks/change.ts';
import { runCommandChecks } from '../../lib/checks/commands.ts';
import { applyFixers } from '../../lib/checks/fixers.ts';
import { findEnvironment } from '../../lib/environment/environment.ts';
import { Mirror } from '../../lib/git/mirror.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { listChanges, writeTree } from '../../lib/git/trees.ts';
import { Repo } from './repo.ts';

const byName = (runs) => Object.fromEntries(runs.map((run) => [run.name, run]));

/** A repository as the checks see it. `progress` collects the slow steps that were not cached. */
export async function openContext(settings, repo, { paths, signal, owner = 'task' } = {}) {
  const mirror = new Mirror(repo.path, settings, signal);
  const base = await Snapshot.of(mirror, (await mirror.resolveBase(null)).commit);
  const environment = await findEnvironment(settings, repo.path, base, paths);
  const progress = [];
  return {
    settings,
    mirror,
    base,
    environment,
    owner,
    progress,
    onProgress: (text) => void progress.push(text),
  };
}

/** The base with these files written, or deleted where the content is null. */
export function treeWith({ mirror, base }, files) {
  const changes = Object.entries(files).map(([path, text]) => [
    path,
    text === null ? null : { mode: '100644', bytes: Buffer.from(text) },
  ]);
  return writeTree(mirror, base.treeish, new Map(changes));
}

/** Fixes and checks a change, and compares it with the base. */
export async function checkChange(settings, repo, files, options = {}) {
  const context = await openContext(settings, repo, { paths: Object.keys(files), ...options });
  const written = await treeWith(context, files);
  const changed = await listChanges(context.mirror, context.base.treeish, written);
  const { tree, runs, tests } = await check(context, {
    tree: written,
    files: changed,
    fix: (workspace) => applyFixers(workspace, written, changed),
    rerun: options.rerun,
  });
  return { context, tree, runs: byName(runs), tests };
}

/** Runs commands as the checks of a small repository, and gives the results by name. */
export async function runChecks(settings, commands, { setup = [], timeout, signal } = {}) {
  const checks = Object.entries(commands).map(([name, run]) => ({ name, run, timeout }));
  const repo = Repo.create({ 'a.txt': 'content\n', '.hula.yml': JSON.stringify({ setup, checks }) });
  const context = await openContext(settings, repo, { signal });
  return byName(
    (await runCommandChecks(context, await treeWith(context, {}), context.environment.checks)).runs,
  );
}
