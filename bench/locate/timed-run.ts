// Locates one issue at each of several commits in one process, and prints what each took, leaving out imports.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { readIssueFile } from '../../cli/tasks/issue-file.ts';
import { openLocal } from '../../lib/git/local.ts';
import { openCorpus } from '../../lib/search/index/corpus.ts';
import { locate, top } from '../../lib/search/locate.ts';

const [repo = '', home = '', issueFile = '', ...commits] = process.argv.slice(2);
const objects = await openLocal(repo);
const issue = readIssueFile(issueFile);

const delays = monitorEventLoopDelay();
delays.enable();

for (const commit of commits) {
  const start = performance.now();
  const corpus = await openCorpus(objects, home, commit);
  const indexing = performance.now() - start;
  await locate(objects, corpus, issue, top(10));
  console.log(
    JSON.stringify({
      indexing,
      pause: delays.max / 1e6,
      milliseconds: performance.now() - start,
      megabytes: process.resourceUsage().maxRSS / 1024,
    }),
  );
}
