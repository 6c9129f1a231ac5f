import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import type { Issue } from '../../contracts/content.ts';
import { openLocal, resolveLocal } from '../../lib/git/local.ts';
import { readPatch } from '../../lib/git/read-patch.ts';
import type { GitObjects } from '../../lib/git/snapshot.ts';
import { findCandidates } from '../../lib/search/candidates.ts';
import { type Corpus, openCorpus } from '../../lib/search/index/corpus.ts';
import { kindOf } from '../../lib/search/kinds.ts';
import { readQuery } from '../../lib/search/query.ts';
import { type Features, featuresOf } from '../../lib/search/rank.ts';
import { type Details, judgeDetails } from './details.ts';

const ISSUES_FOR_EACH_COMMIT = 3;
const RECENT_COMMITS = 40;

const TICKETS_FILE = 'tickets-thin.jsonl';

const ticketSchema = z.object({
  instance_id: z.string(),
  repo: z.string(),
  base_commit: z.string(),
  problem_statement: z.string(),
  gold_files: z.array(z.string()).min(1),
});
const issueSchema = ticketSchema.extend({ patch: z.string(), test_patch: z.string() });

export interface Example {
  id: string;
  repo: string;
  /** The data file that an issue comes from: `issues-GROUP.jsonl`. */
  group?: string;
  /** A whole issue, its title alone, the subject of a commit that changed no source, or a thin ticket. */
  form: 'issue' | 'title' | 'commit' | 'ticket';
  features: Features;
  gold: string[];
  details?: Details;
}

function readLines<Row>(path: string, schema: z.ZodType<Row>): Row[] {
  const lines = readFileSync(path, 'utf8').trim().split('\n');
  return lines.map((line) => schema.parse(JSON.parse(line)));
}

function readIssues(folder: string): (z.infer<typeof issueSchema> & { group: string })[] {
  return readdirSync(folder).flatMap((name) => {
    const group = /^issues-(.+)\.jsonl$/.exec(name)?.[1];
    return group ? readLines(join(folder, name), issueSchema).map((row) => ({ ...row, group })) : [];
  });
}

function issueOf(statement: string): Issue {
  const [title = '', ...rest] = statement.trim().split('\n');
  return { title, description: rest.join('\n') };
}

function showProgress(what: string, index: number, count: number): void {
  if (process.stderr.isTTY) process.stderr.write(`\r${what} ${index + 1} of ${count} `);
}

function featuresFor(corpus: Corpus, issue: Issue): Features {
  const query = readQuery(issue);
  return featuresOf(corpus, findCandidates(corpus, query), query);
}

/** Every issue's fix is in source. Commits before it show when a document, a test or a setting is the answer. */
async function commitExample(
  objects: GitObjects,
  home: string,
  { history }: Corpus,
  taken: Set<string>,
): Promise<Pick<Example, 'id' | 'features' | 'gold'> | undefined> {
  const commit = history.slice(0, RECENT_COMMITS).find(({ oid, subject, paths }) => {
    const isOther = paths.every((path) => !['source', 'foreign'].includes(kindOf(path)));
    return isOther && paths.length === 1 && subject.split(' ').length > 3 && !taken.has(oid);
  });
  const parent = commit && (await resolveLocal(objects, `${commit.oid}^`));
  if (!commit || !parent) return undefined;

  taken.add(commit.oid);
  const corpus = await openCorpus(objects, home, parent);
  if (!commit.paths.every((path) => corpus.entries.has(path))) return undefined;
  return {
    id: commit.oid,
    features: featuresFor(corpus, { title: commit.subject, description: '' }),
    gold: commit.paths,
  };
}

async function ticketExamples(data: string, repositories: string, home: string): Promise<Example[]> {
  const rows = readLines(join(data, TICKETS_FILE), ticketSchema);
  const examples: Example[] = [];
  for (const [index, row] of rows.entries()) {
    showProgress('Ticket', index, rows.length);
    const corpus = await openCorpus(await openLocal(resolve(repositories, row.repo)), home, row.base_commit);
    const features = featuresFor(corpus, issueOf(row.problem_statement));
    examples.push({ id: row.instance_id, repo: row.repo, form: 'ticket', features, gold: row.gold_files });
  }
  return examples;
}

async function issueExamples(data: string, repositories: string, home: string): Promise<Example[]> {
  // Neighbours in this order share most of their files.
  const rows = readIssues(data).sort((a, b) =>
    a.instance_id.localeCompare(b.instance_id, 'en', { numeric: true }),
  );
  const examples: Example[] = [];
  const taken = new Set<string>();

  for (const [index, row] of rows.entries()) {
    showProgress('Issue', index, rows.length);
    const objects = await openLocal(resolve(repositories, row.repo));
    const corpus = await openCorpus(objects, home, row.base_commit);
    const issue = issueOf(row.problem_statement);
    const common = { id: row.instance_id, repo: row.repo, group: row.group, gold: row.gold_files };

    const [fix = [], tests = []] = [row.patch, row.test_patch].map((patch) => readPatch(Buffer.from(patch)));
    const details = await judgeDetails(
      objects,
      corpus,
      issue,
      fix.filter(({ path }) => row.gold_files.includes(path)),
      tests,
    );
    examples.push({ ...common, form: 'issue', features: featuresFor(corpus, issue), details });
    examples.push({ ...common, form: 'title', features: featuresFor(corpus, { ...issue, description: '' }) });

    const commit =
      index % ISSUES_FOR_EACH_COMMIT === 0 && (await commitExample(objects, home, corpus, taken));
    if (commit) examples.push({ ...common, ...commit, form: 'commit' });
  }
  return examples;
}

/** `repositories` holds a clone of each repository, as `owner/name`. */
export async function collectExamples(data: string, repositories: string, home: string): Promise<Example[]> {
  return [
    ...(await ticketExamples(data, repositories, home)),
    ...(await issueExamples(data, repositories, home)),
  ];
}
