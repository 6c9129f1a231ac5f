import type { Command } from 'commander';
import { z } from 'zod';
import { gitRef, line, repoAddress } from '../contracts/fields.ts';
import { LIMITS } from '../contracts/limits.ts';
import { localPathOf } from '../lib/config/repositories.ts';
import { loadSettings, type Settings } from '../lib/config/settings.ts';
import { openLocal, resolveLocal } from '../lib/git/local.ts';
import { Mirror } from '../lib/git/mirror.ts';
import type { GitObjects } from '../lib/git/snapshot.ts';
import type { Located } from '../lib/search/locate.ts';
import { InputError } from '../lib/system/errors.ts';
import { asNumber, checked, repoAddressOf } from './options.ts';
import { readIssueFile } from './tasks/issue-file.ts';
import { colour, indented, plain, print, printJson } from './terminal.ts';

interface Options {
  repo: string;
  rev?: string;
  issueFile?: string;
  top: number;
  json?: boolean;
}

export function addLocateCommand(program: Command): void {
  program
    .command('locate [title]')
    .description('find the files that an issue is about, with no server and no model')
    .option('--repo <address>', 'a git URL or a local path', '.')
    .option('--rev <revision>', 'a branch, tag or commit (default: HEAD)')
    .option('-f, --issue-file <file>', 'a file with the title on its first line; - is standard input')
    .option('--top <number>', 'how many files to give', asNumber, 10)
    .option('--json', 'print JSON')
    .action(async (title: string | undefined, options: Options) => {
      const files = await find(title, options);
      if (options.json) printJson({ files });
      else print(files.map(render).join('\n') || 'No file shares a word with the issue.');
    });
}

async function find(title: string | undefined, options: Options): Promise<Located[]> {
  if (!title === !options.issueFile)
    throw new InputError('Give the issue either as a title or with --issue-file.');
  const issue = options.issueFile
    ? readIssueFile(options.issueFile)
    : { title: title ?? '', description: '' };
  const count = checked('--top', z.int().min(1).max(LIMITS.files), options.top);
  const settings = loadSettings();
  const { objects, commit } = await openRevision(settings, options);

  // The parser takes a while to load, which no other command should wait for.
  const [{ openCorpus }, { locate, top }] = await Promise.all([
    import('../lib/search/index/corpus.ts'),
    import('../lib/search/locate.ts'),
  ]);
  return locate(objects, await openCorpus(objects, settings.home, commit), issue, top(count));
}

async function openRevision(
  settings: Settings,
  { repo, rev }: Options,
): Promise<{ objects: GitObjects; commit: string }> {
  const address = checked('--repo', repoAddress, await repoAddressOf(repo));
  const path = localPathOf(address);
  if (!path) {
    const mirror = new Mirror(address, settings);
    const { commit } = await mirror.resolveBase(rev === undefined ? null : checked('--rev', gitRef, rev));
    return { objects: mirror, commit };
  }

  const objects = await openLocal(path);
  const commit = await resolveLocal(objects, checked('--rev', line(LIMITS.name), rev ?? 'HEAD'));
  if (commit) return { objects, commit };
  throw new InputError(
    rev ? `--rev: ${path} has no branch, tag or commit named ${rev}.` : `${path} has no commits yet.`,
  );
}

function render({ path, score, reason, symbols, tests }: Located): string {
  const detail = (label: string, items: string[]): string[] =>
    items.length > 0 ? [colour.dim(indented(`${label}: ${items.join(', ')}`, 6))] : [];
  const share = `${Math.round(score * 100)}%`.padStart(4);
  return [
    `${share}  ${colour.cyan(plain(path))}`,
    indented(reason, 6),
    ...detail('Look at', symbols),
    ...detail('Tests', tests),
  ].join('\n');
}
