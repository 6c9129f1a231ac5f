import { existsSync, renameSync, statSync } from 'node:fs';
import { mkdir, readFile, readlink, rename, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { isAbsolute, join, posix } from 'node:path';
import { execa } from 'execa';
import { repoIdentity } from '../../config/repositories.ts';
import { Checkout } from '../../git/checkout.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { markUsed } from '../../system/files.ts';
import { sha256 } from '../../system/hash.ts';
import { isLocked, tryLock, type Unlock } from '../../system/lock.ts';
import { pathMatcher } from '../../system/paths.ts';
import { WorkClock } from '../../system/work-clock.ts';
import { sandboxIn, type WorkspaceContext } from '../context.ts';
import { outside, rootInside, type Sandbox } from '../sandbox/sandbox.ts';
import { removeFolder, withScratchFolder } from '../sandbox/scratch.ts';
import { runSetup } from './run.ts';

const KEPT_PARTS = ['repo', 'home', 'index', 'products'];
/** Holds the path that the set-up ran under. */
const ORIGIN = 'origin';

const LOCKFILES_AND_MANIFESTS = [
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.(npm|yarn)rc(\.yml)?|\.pnpmfile\.cjs)$/,
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|[\w-]*(requirements|constraints)([\w-]*|\/[^/]+)\.txt)$/,
  /(^|\/)(go\.(mod|sum|work)|Cargo\.toml|rust-toolchain(\.toml)?|pom\.xml|Gemfile|composer\.json|Makefile)$/,
  /\.(lock|lockfile|gradle|gradle\.kts|versions\.toml)$|(^|\/)(gradle|\w+-wrapper)\.properties$|^patches\//,
];

/** The files that decide what a set-up installs, with their hashes. A script that it names is one of them. */
function inputsOf({ environment }: WorkspaceContext, { entries }: Snapshot): string[] {
  const named = environment.setup.flatMap(({ run, folder }) =>
    run.split(/[\s;&|'"=]+/).map((word) => posix.join(folder, word)),
  );
  const isListed = pathMatcher(environment.setupInputs);
  return [...entries.values()]
    .filter(
      ({ path }) =>
        LOCKFILES_AND_MANIFESTS.some((kind) => kind.test(path)) || named.includes(path) || isListed(path),
    )
    .map(({ path, oid }) => `${path} ${oid}`);
}

/** Equal for two trees that get the same set-up. */
export function setupKeyOf(context: WorkspaceContext, tree: Snapshot): string {
  const { settings, mirror, environment, base, owner } = context;
  const [inputs, baseInputs] = [inputsOf(context, tree).join(), inputsOf(context, base).join()];
  const { mode, env } = sandboxIn(context, '');
  const surroundings = [mode, env, settings.config.network, settings.inherited.PATH, process.version];
  // With no lockfile to go by, a set-up holds for one commit.
  const version = inputs === baseInputs ? inputs || base.treeish : [inputs, owner];
  return sha256(JSON.stringify([repoIdentity(mirror.repo), environment.setup, surroundings, version])).slice(
    0,
    24,
  );
}

/**
 * Fills a sandbox with the result of the set-up, and runs that first if no one has. It runs on the
 * base unless the change alters its inputs, so that unreviewed code never shapes what other tasks get.
 */
export async function installSetup(
  context: WorkspaceContext,
  sandbox: Sandbox,
  tree: Snapshot,
): Promise<void> {
  const { settings, mirror, base } = context;
  const key = setupKeyOf(context, tree);
  const entry = join(settings.home, 'setups', key);

  await discardIfDamaged(settings.home, entry);
  const unlock = await waitForEntry(context, key, entry);
  try {
    if (!existsSync(entry)) await buildEntry(context, key === setupKeyOf(context, base) ? base : tree, entry);
  } finally {
    unlock();
  }
  await markUsed(entry);

  const cloning = process.platform === 'linux' ? ['--reflink=auto'] : [];
  await execa('cp', ['-a', ...cloning, ...KEPT_PARTS.map((part) => join(entry, part)), sandbox.folder], {
    cancelSignal: mirror.signal,
  });
  const origin = await readFile(join(entry, ORIGIN), 'utf8');
  if (origin !== rootInside(sandbox)) await relocate(sandbox, origin);
}

/** `origin` is written last and nothing changes afterwards, so a newer file or folder has lost or changed something. */
async function discardIfDamaged(home: string, entry: string): Promise<void> {
  const checked = await stat(entry).catch(() => undefined);
  if (!checked) return;
  const origin = join(entry, ORIGIN);
  // Both times, since a package may bring files that are dated in the future.
  const args = [...KEPT_PARTS.map((part) => join(entry, part)), '-newer', origin, '-cnewer', origin];
  const { failed, stdout } = await execa('find', args, { reject: false });
  if (!failed && !stdout && isAbsolute(await readFile(origin, 'utf8'))) return;

  await withScratchFolder(home, async (folder) => {
    // Another task may have replaced it meanwhile.
    if (statSync(entry, { throwIfNoEntry: false })?.birthtimeMs === checked.birthtimeMs)
      renameSync(entry, join(folder, 'damaged'));
  });
}

/** Returns once the entry is there, or this task is the one to build it. Others may take minutes, so it does not wait in place. */
function waitForEntry(context: WorkspaceContext, key: string, entry: string): Promise<Unlock> {
  const { settings, mirror, clock = new WorkClock() } = context;
  const subject = 'the set-up that another task is running';
  const lock = join(settings.home, 'locks', `setup-${key}`);
  let isWaiting = false;
  const take = async (): Promise<Unlock | undefined> => {
    const unlock = existsSync(entry) ? () => {} : tryLock(lock);
    if (!unlock && !isWaiting) await context.onProgress?.(`Waiting for ${subject}`);
    isWaiting = true;
    return unlock;
  };
  return clock.waitFor(take, {
    subject,
    patienceMs: 0,
    signal: mirror.signal,
    isStillHeld: () => isLocked(lock),
  });
}

async function buildEntry(context: WorkspaceContext, tree: Snapshot, entry: string): Promise<void> {
  await context.onProgress?.('Setting the repository up');
  await withScratchFolder(context.settings.home, async (folder) => {
    const sandbox = sandboxIn(context, folder);
    const checkout = new Checkout(context.mirror, folder);
    await checkout.show(tree.treeish);
    await checkout.ignoreSetupOutput();
    await checkout.attachHistory(context.base.treeish);

    await runSetup(context, sandbox, tree);
    await checkout.ignoreSetupOutput();
    await removeFolder(outside(sandbox, 'repo', '.git'));
    await removeFolder(outside(sandbox, 'tmp'));
    await writeFile(join(folder, ORIGIN), rootInside(sandbox));

    await mkdir(join(entry, '..'), { recursive: true, mode: 0o700 });
    await rename(folder, entry);
  });
}

/** Installed tools remember where they were installed. A Python environment would even run the code that lay there. */
async function relocate(sandbox: Sandbox, origin: string): Promise<void> {
  const folders = [outside(sandbox, 'repo'), outside(sandbox, 'home')];
  const list = async (args: string[]): Promise<string[]> =>
    (await execa('find', [...folders, ...args], { reject: false })).stdout.split('\0').filter(Boolean);
  const moved = (text: string): string => text.replaceAll(origin, () => sandbox.folder);

  for (const path of await list(['-type', 'f', '-exec', 'grep', '-lIF', '--null', '-e', origin, '{}', '+'])) {
    // A read-only file is a download, which has no path of ours in it that matters.
    await writeFile(path, moved(await readFile(path, 'utf8'))).catch(() => {});
  }
  for (const path of await list(['-type', 'l', '-lname', `${origin}/*`, '-print0'])) {
    const target = await readlink(path);
    await rm(path);
    await symlink(moved(target), path);
  }
}
