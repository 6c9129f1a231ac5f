import { cpSync, existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { issueSchema } from '../../contracts/content.ts';
import type { Sample } from '../../contracts/review.ts';
import { git } from '../git/run.ts';
import { ROOT } from '../system/installation.ts';
import { withLock } from '../system/lock.ts';

const EXAMPLES = join(ROOT, 'examples');

/** The sample issue, and its repository, which is made in `home` if it is not there yet. */
export async function ensureSample(home: string): Promise<Sample> {
  const repo = join(home, 'sample-repo');
  await withLock(join(home, 'locks', 'sample'), async () => {
    if (!existsSync(repo)) await createRepository(repo);
  });
  const issue = issueSchema.parse(JSON.parse(readFileSync(join(EXAMPLES, 'sample-issue.json'), 'utf8')));
  return { repo, issue };
}

async function createRepository(path: string): Promise<void> {
  const cwd = `${path}.partial`;
  rmSync(cwd, { recursive: true, force: true });
  cpSync(join(EXAMPLES, 'sample-repo'), cwd, { recursive: true });
  const config = { 'user.name': 'HULA', 'user.email': 'hula@localhost' };
  await git(['init', '--initial-branch=main'], { cwd });
  await git(['add', '--all'], { cwd });
  await git(['commit', '--message', 'Add the shopping cart'], { cwd, config });
  renameSync(cwd, path);
}
