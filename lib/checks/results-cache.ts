import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { WorkspaceContext } from '../environment/context.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import { setupKeyOf } from '../environment/setup/inputs.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { sha256 } from '../system/hash.ts';
import { VERSION } from '../system/installation.ts';
import type { CheckRun } from './result.ts';

/** What could not run to its end may do so later. */
const UNFINISHED_KEPT_MS = 30 * 60_000;

interface Entry {
  run: CheckRun;
  rerun?: string;
  expiresAt?: number;
}

/** The results of checks on one tree, which all tasks on a worker share. */
export class ResultsCache {
  private readonly scope: unknown[];

  /** With `rerun`, the id of a person's request, only the results of that request count. */
  constructor(
    private readonly context: WorkspaceContext,
    tree: Snapshot,
    private readonly rerun?: string,
  ) {
    const { settings, base } = context;
    this.scope = [VERSION, base.treeish, tree.treeish, setupKeyOf(context, tree), settings.config.checks];
  }

  keyOf({ run, folder, env, before, timeout, failsOn, isTest }: CheckSpec): string {
    return sha256(JSON.stringify([this.scope, run, folder, env, before, timeout, failsOn, !!isTest]));
  }

  find(check: CheckSpec): CheckRun | undefined {
    try {
      const { run, rerun, expiresAt }: Entry = JSON.parse(readFileSync(this.fileOf(check), 'utf8'));
      const isStale = (this.rerun && this.rerun !== rerun) || (expiresAt && expiresAt < Date.now());
      return isStale || !run.status ? undefined : { ...run, name: check.name };
    } catch {
      return undefined;
    }
  }

  async keep(check: CheckSpec, run: CheckRun, hadProblems: boolean): Promise<void> {
    // At the lowest priority, a check may reach a time limit that it otherwise would not.
    if (run.obstacle || (run.wasStopped && this.context.isBackground)) return;
    const isUnfinished = hadProblems || run.status === 'skipped' || run.wasStopped;
    const entry: Entry = {
      run,
      rerun: this.rerun,
      expiresAt: isUnfinished ? Date.now() + UNFINISHED_KEPT_MS : undefined,
    };
    const file = this.fileOf(check);
    const draft = `${file}.${randomUUID()}`;
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(draft, JSON.stringify(entry));
    await rename(draft, file);
  }

  private fileOf(check: CheckSpec): string {
    return join(this.context.settings.home, 'baselines', `${this.keyOf(check)}.json`);
  }
}
