import { existsSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { gitRef, repoAddress } from '../../contracts/fields.ts';
import { count } from '../../contracts/wording.ts';
import { localPathOf, withoutGitSuffix } from '../../lib/config/repositories.ts';
import { loadSettings } from '../../lib/config/settings.ts';
import { mine } from '../../lib/evaluation/mine/index.ts';
import { exportedIssues, trackedIssues } from '../../lib/evaluation/mine/issues.ts';
import { readEnvironments } from '../../lib/evaluation/tests/environments.ts';
import { openLocal } from '../../lib/git/local.ts';
import { Mirror } from '../../lib/git/mirror.ts';
import { unlessRefused } from '../../lib/git/run.ts';
import { InputError } from '../../lib/system/errors.ts';
import { checked, repoAddressOf } from '../options.ts';
import { print, printJson } from '../terminal.ts';
import { makeOutputFolder, Progress } from './progress.ts';

interface Options {
  out: string;
  repo: string;
  rev?: string;
  issues?: string;
  project?: string;
  name?: string;
  maxFiles: number;
  maxLines: number;
  eachCommit?: boolean;
  size?: number;
  all?: boolean;
  seed: number;
  validate?: boolean;
  environments?: string;
  json?: boolean;
}

const nameSchema = z.string().regex(/^\w[\w.-]*\/\.?\w[\w.-]*$/, 'must be owner/name');

/** A local clone is known by where it came from. */
async function originOf(repo: string): Promise<string> {
  const path = localPathOf(repo);
  const origin = path && (await unlessRefused((await openLocal(path)).text(['config', 'remote.origin.url'])));
  return origin && /^\w+:\/\/|@.*:/.test(origin) ? origin : repo;
}

export async function mineDataset(options: Options): Promise<void> {
  const { out, rev, maxFiles, maxLines, seed } = options;
  if (!options.validate !== !options.environments)
    throw new InputError('--validate and --environments go together.');
  if (existsSync(out)) throw new InputError(`--out: ${out} exists. Remove it, or name another file.`);

  const settings = loadSettings();
  const progress = new Progress();
  const mirror = new Mirror(checked('--repo', repoAddress, await repoAddressOf(options.repo)), settings);
  const origin = await originOf(mirror.repo);
  const ownName = withoutGitSuffix(origin)
    .split(/[/:]/)
    .slice(-2)
    .map((part) => part.replace(/^\W|[^\w.-]/g, '_') || 'local')
    .join('/');
  const size = options.size === undefined ? undefined : checked('--size', z.int().min(1), options.size);
  makeOutputFolder(dirname(out));

  const result = await mine({
    ...{ settings, mirror, maxFiles, maxLines, seed },
    name: checked('--name', nameSchema, options.name ?? ownName),
    issues: options.issues
      ? await exportedIssues(options.issues, progress.warn)
      : trackedIssues(settings, origin, options.project),
    environments: options.environments ? readEnvironments(options.environments) : undefined,
    head: (await mirror.resolveBase(rev === undefined ? null : checked('--rev', gitRef, rev))).commit,
    eachCommit: !!options.eachCommit,
    size: options.all ? Number.POSITIVE_INFINITY : size,
    warn: progress.warn,
    onProgress: progress.show,
    onInstance: (instance) => appendFile(out, `${JSON.stringify(instance)}\n`),
  });
  progress.end();

  const found = `${count(result.commits, 'commit')} of source code name ${count(result.issues, 'issue')}, and ${result.population.toLocaleString('en-US')} pass the filters.`;
  if (result.written === 0) throw new InputError(`No instance was found. ${found}`);
  if (options.json) printJson({ ...result, out });
  else
    print(
      `${found}\nWrote ${count(result.written, 'instance')} to ${out}, of a sample of ${result.wanted.toLocaleString('en-US')}.`,
    );
}
