// Times search on a clone of Django, beside aider's repository map.
import { appendFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { openLocal } from '../../lib/git/local.ts';
import { git, gitText } from '../../lib/git/run.ts';
import { isRegularFile, Snapshot } from '../../lib/git/snapshot.ts';
import { builtFile, ROOT } from '../../lib/system/installation.ts';
import { median } from '../load/timing.ts';

const ISSUE = `Ordering by an annotation is lost after union()

With \`Book.objects.annotate(rank=F("rating")).union(other).order_by("rank")\` the rows come back in no order on
SQLite, and PostgreSQL raises DatabaseError: ORDER BY term does not match any column in the result set.
The combined queryset should keep its ordering, as it does with values_list() and with a plain field.`;

const COPIES = 10;
const REPEATS = 5;
const config = { 'user.name': 'HULA', 'user.email': 'hula@localhost' };

interface Timing {
  indexing: number;
  milliseconds: number;
  megabytes: number;
  /** The longest time for which a heartbeat could not have been sent. */
  pause: number;
}

async function timings(program: string, args: string[]): Promise<Timing[]> {
  const { stdout } = await execa(program, args, { stdin: 'ignore' });
  return stdout.split('\n').flatMap((line) => (line.startsWith('{') ? [JSON.parse(line)] : []));
}

async function installAider(): Promise<string> {
  const python = join(ROOT, '.tools/aider/bin/python');
  if (existsSync(join(ROOT, '.tools/aider/bin/aider'))) return python;
  console.error('Installing aider-chat from PyPI…');
  await execa('python3', ['-m', 'venv', join(ROOT, '.tools/aider')]);
  await execa(python, ['-m', 'pip', 'install', '--quiet', 'aider-chat']);
  return python;
}

/** Changes ten Python files from all over the library. */
async function commitTenFiles(cwd: string): Promise<string> {
  const sources = (await gitText(['ls-files', 'django/*.py'], { cwd }))
    .split('\n')
    .filter((path) => !/__init__|\/locale\//.test(path));
  for (let tenth = 0; tenth < 10; tenth++)
    appendFileSync(join(cwd, sources[Math.floor((tenth * sources.length) / 10)] as string), '# Changed.\n');
  await git(['commit', '--all', '--message', 'Change ten files'], { cwd, config });
  return gitText(['rev-parse', 'HEAD'], { cwd });
}

/** Each copy of a file gets a line of its own, so that no two share a blob. */
async function commitCopies(cwd: string): Promise<string> {
  const snapshot = await Snapshot.of(await openLocal(cwd), 'HEAD');
  async function* stream(): AsyncGenerator<Buffer> {
    yield Buffer.from(
      `commit refs/heads/copies\ncommitter HULA <hula@localhost> 0 +0000\ndata 0\nfrom ${await gitText(['rev-parse', 'HEAD'], { cwd })}\n`,
    );
    for await (const { path, bytes } of snapshot.readMany(
      [...snapshot.entries.values()].filter(isRegularFile),
    )) {
      for (let copy = 1; copy < COPIES; copy++) {
        const content = Buffer.concat([bytes, Buffer.from(`\n# Copy ${copy}.\n`)]);
        yield Buffer.concat([
          Buffer.from(`M 100644 inline copy${copy}/${path}\ndata ${content.length}\n`),
          content,
        ]);
      }
    }
  }
  await execa('git', ['-c', 'core.compression=1', 'fast-import', '--quiet', '--depth=0'], {
    cwd,
    stdin: stream(),
  });
  return gitText(['rev-parse', 'copies'], { cwd });
}

function medianOf(runs: Timing[], part: keyof Timing = 'milliseconds'): number {
  return median(runs.map((run) => run[part]));
}

export async function measureSearch(source: string): Promise<object> {
  const folder = mkdtempSync(join(tmpdir(), 'hula-bench-'));
  try {
    const [repo, issueFile] = [join(folder, 'django'), join(folder, 'issue.md')];
    const python = await installAider();
    await git(['clone', '--', resolve(source), repo], { cwd: folder });
    writeFileSync(issueFile, ISSUE);
    const head = await gitText(['rev-parse', 'HEAD'], { cwd: repo });

    const aider = (): Promise<Timing[]> =>
      timings(python, [join(ROOT, 'bench/locate/aider-map.py'), repo, issueFile]);
    const hula = (home: string, ...commits: string[]): Promise<Timing[]> =>
      timings(process.execPath, [
        builtFile('bench/locate/timed-run.js'),
        repo,
        join(folder, home),
        issueFile,
        ...commits,
      ]);

    const [aiderFirst, aiderWarm] = [await aider(), await aider()];
    const first = await hula('one', head);
    const warm = await hula('one', ...Array(1 + REPEATS).fill(head));
    const commits: string[] = [];
    for (let round = 0; round < REPEATS + 1; round++) commits.push(await commitTenFiles(repo));
    const following = (await hula('one', head, ...commits.slice(0, -1))).slice(1);
    const followingAnew = await hula('one', ...commits.slice(-1));
    const copies = await commitCopies(repo);
    const large = await hula('ten', ...Array(1 + REPEATS).fill(copies));

    const row = (ours: number, against: string, theirs: number): object => ({
      ours: Math.round(ours),
      against,
      theirs: Math.round(theirs),
      ratio: Number((ours / theirs).toFixed(3)),
    });
    console.log(`Django at ${head.slice(0, 10)}`);
    return {
      'first index and query (ms)': row(medianOf(first), "aider's first map", medianOf(aiderFirst)),
      'query, running process (ms)': row(medianOf(warm.slice(1)), "aider's warm map", medianOf(aiderWarm)),
      'query, new process (ms)': row(medianOf(warm.slice(0, 1)), "aider's warm map", medianOf(aiderWarm)),
      'ten files, running process (ms)': row(
        medianOf(following, 'indexing'),
        'our first index',
        medianOf(first, 'indexing'),
      ),
      'ten files, new process (ms)': row(
        medianOf(followingAnew, 'indexing'),
        'our first index',
        medianOf(first, 'indexing'),
      ),
      'peak memory (MB)': row(medianOf(first, 'megabytes'), "aider's", medianOf(aiderFirst, 'megabytes')),
      'ten times: first index (ms)': row(
        medianOf(large.slice(0, 1), 'indexing'),
        'Django',
        medianOf(first, 'indexing'),
      ),
      'ten times: query (ms)': row(medianOf(large.slice(1)), 'Django', medianOf(warm.slice(1))),
      'ten times: longest pause (ms)': row(
        medianOf(large.slice(-1), 'pause'),
        'Django',
        medianOf(first, 'pause'),
      ),
      'ten times: peak memory (MB)': row(
        medianOf(large.slice(-1), 'megabytes'),
        'Django',
        medianOf(first, 'megabytes'),
      ),
    };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
