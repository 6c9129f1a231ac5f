import { existsSync, renameSync, statSync } from 'node:fs';
import { mkdir, readFile, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { Checkout } from '../../git/checkout.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { markUsed } from '../../system/files.ts';
import { sha256 } from '../../system/hash.ts';
import { buildOnce } from '../build-once.ts';
import type { WorkspaceContext } from '../context.ts';
import { outside, rootInside, type Sandbox } from '../sandbox/sandbox.ts';
import { removeFolder, withScratchFolder } from '../sandbox/scratch.ts';
import { setupKeyOf } from './inputs.ts';
import { KEPT_PARTS, type SetupEntry, splitLayers } from './layers.ts';
import { runSetup, SetupFailed } from './run.ts';

/** Written last. */
const RECORD = 'origin';
/** A project's set-up may have failed for a transient reason, so such a result is kept only so long. */
const PARTIAL_RESULT_MS = 15 * 60_000;

const recordSchema = z.object({
  origin: z.string(),
  layers: z.array(z.string()),
  failures: z.array(z.object({ project: z.string(), message: z.string(), output: z.string() })),
});

export interface Setup extends SetupEntry {
  /** By project. */
  failures: Map<string, SetupFailed>;
}

/**
 * The cached result of the set-up, which is run first if no one has. It runs on the base unless the
 * change alters its inputs, so that unreviewed code never shapes what other tasks get.
 */
export async function obtainSetup(
  context: WorkspaceContext,
  sandbox: Sandbox,
  tree: Snapshot,
): Promise<Setup> {
  const { settings, base } = context;
  const inputs = setupKeyOf(context, tree);
  const key = sha256(JSON.stringify([inputs, sandbox.mounts])).slice(0, 24);
  const whole = join(context.setupCache ?? join(settings.home, 'setups'), key);
  const partial = `${whole}-${Math.floor(Date.now() / PARTIAL_RESULT_MS)}`;
  const find = (): string | undefined => [whole, partial].find((entry) => existsSync(entry));

  for (const entry of [whole, partial]) await discardIfDamaged(settings.home, entry);
  const subject = 'the set-up, which is under way';
  await buildOnce(context, { lock: `setup-${key}`, subject, isBuilt: () => !!find() }, () =>
    buildEntry(context, sandbox, inputs === setupKeyOf(context, base) ? base : tree, { whole, partial }),
  );
  const folder = find() ?? whole;
  await markUsed(folder);
  const { origin, layers, failures } = await readRecord(folder);
  const failed = failures.map(
    ({ project, message, output }) => [project, new SetupFailed(message, output)] as const,
  );
  return { folder, origin, layers, failures: new Map(failed) };
}

async function readRecord(entry: string): Promise<z.infer<typeof recordSchema>> {
  return recordSchema.parse(JSON.parse(await readFile(join(entry, RECORD), 'utf8')));
}

/** Nothing changes after the record is written, so a newer file or folder has lost or changed something. */
async function discardIfDamaged(home: string, entry: string): Promise<void> {
  const checked = await stat(entry).catch(() => undefined);
  if (!checked) return;
  const record = join(entry, RECORD);
  // Both times, since a package may bring files that are dated in the future.
  const args = [
    ...[...KEPT_PARTS, 'layers'].map((part) => join(entry, part)),
    '-newer',
    record,
    '-cnewer',
    record,
  ];
  const { failed, stdout } = await execa('find', args, { reject: false });
  if (!failed && !stdout && (await readRecord(entry).catch(() => undefined))) return;

  await withScratchFolder(home, async (folder) => {
    // Another task may have replaced it meanwhile.
    if (statSync(entry, { throwIfNoEntry: false })?.birthtimeMs === checked.birthtimeMs)
      renameSync(entry, join(folder, 'damaged'));
  });
}

async function buildEntry(
  context: WorkspaceContext,
  template: Sandbox,
  tree: Snapshot,
  { whole, partial }: Record<'whole' | 'partial', string>,
): Promise<void> {
  await context.onProgress?.('Setting the repository up');
  await withScratchFolder(context.settings.home, async (folder) => {
    const sandbox = { ...template, folder };
    const checkout = new Checkout(context.mirror, folder, context.base);
    await checkout.show(tree.treeish);
    await checkout.ignoreSetupOutput();
    await checkout.attachHistory(context.base.treeish);

    const failed = await runSetup(context, sandbox, tree);
    await checkout.ignoreSetupOutput();
    await removeFolder(outside(sandbox, 'repo', '.git'));
    await removeFolder(outside(sandbox, 'tmp'));
    const layers = await splitLayers(folder, context.environment, tree);
    const failures = [...failed].map(([project, { message, output }]) => ({ project, message, output }));
    await writeFile(join(folder, RECORD), JSON.stringify({ origin: rootInside(sandbox), layers, failures }));

    await mkdir(join(whole, '..'), { recursive: true, mode: 0o700 });
    await rename(folder, failed.size > 0 ? partial : whole);
  });
}
