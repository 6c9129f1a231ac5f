import { expect, test } from 'vitest';
import { openLocal } from '../../../lib/git/local.ts';
import { openCorpus } from '../../../lib/search/index/corpus.ts';
import { testsFor } from '../../../lib/search/related.ts';
import { scratchFolder } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

test("a front end is not given its server's tests, nor the reverse", async () => {
  const repo = Repo.create({
    'web/App.jsx': 'export function App() {}\n',
    'web/App.test.jsx': 'test("renders", () => App());\n',
    'cmd/app.go': 'package cmd\n\nfunc New() {}\n',
    'cmd/app_test.go': 'package cmd\n\nfunc TestNew(t *testing.T) { require.NotNil(t, New()) }\n',
  });
  const corpus = await openCorpus(await openLocal(repo.path), scratchFolder(), repo.git('rev-parse', 'HEAD'));
  expect([...testsFor(corpus, corpus.files)].map(([{ path }, tests]) => [path, tests])).toEqual([
    ['cmd/app.go', ['cmd/app_test.go']],
    ['web/App.jsx', ['web/App.test.jsx']],
  ]);
});
