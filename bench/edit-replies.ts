import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { loadSettings } from '../lib/config/settings.ts';
import { applyEdits } from '../lib/edit/apply.ts';
import { parseEdits } from '../lib/edit/blocks.ts';
import { Mirror } from '../lib/git/mirror.ts';
import { Snapshot } from '../lib/git/snapshot.ts';
import { applyPatch, diffTrees, writeTree } from '../lib/git/trees.ts';

const rowSchema = z.object({
  instance_id: z.string(),
  repo: z.string(),
  base_commit: z.string(),
  model: z.string(),
  reply: z.string(),
  aider_outcome: z.enum(['applied', 'failed']),
  expected_patch: z.string().nullable(),
});
type Row = z.infer<typeof rowSchema>;

interface Result {
  row: Row;
  problems: string[];
  isExpectedTree: boolean;
  patch?: string;
}

async function replay(row: Row, mirror: Mirror): Promise<Result> {
  await mirror.ensureCommit(row.base_commit);
  const base = await Snapshot.of(mirror, row.base_commit);
  const { edits, problems } = parseEdits(row.reply, (path) => base.entries.has(path));
  if (problems.length > 0 || edits.length === 0) {
    return { row, problems: problems.length > 0 ? problems : ['no edits'], isExpectedTree: false };
  }

  const applied = await applyEdits(base, edits);
  if (!applied.ok) return { row, problems: applied.problems, isExpectedTree: false };

  const expected =
    row.expected_patch && (await applyPatch(mirror, row.base_commit, Buffer.from(row.expected_patch)));
  const tree = await writeTree(mirror, row.base_commit, applied.changes);
  const patch = (await diffTrees(mirror, row.base_commit, tree)).toString();
  return { row, problems: [], isExpectedTree: expected === tree, patch };
}

function report(results: Result[]): void {
  const isApplied = ({ problems }: Result): boolean => problems.length === 0;
  const isAmbiguous = ({ problems }: Result): boolean =>
    problems.some((text) => text.includes('more than one place'));
  const byAider = results.filter(({ row }) => row.aider_outcome === 'applied');
  const withPatch = results.filter(({ row }) => row.expected_patch);

  for (const result of results) {
    const { row, problems } = result;
    const isWrong = row.expected_patch && isApplied(result) && !result.isExpectedTree;
    if (isApplied(result) === (row.aider_outcome === 'applied') && !isWrong) continue;
    const ours = isWrong ? 'another patch' : (problems[0]?.split('\n')[0] ?? 'applied');
    console.log(
      `${row.instance_id}${row.expected_patch ? ' (has expected patch)' : ''}: aider ${row.aider_outcome}; ${ours}`,
    );
  }

  console.table({
    replies: results.length,
    'applied by HULA': results.filter(isApplied).length,
    'applied by aider': byAider.length,
    '  of those, refused as ambiguous': byAider.filter(isAmbiguous).length,
    'expected patches': withPatch.length,
    '  reproduced': withPatch.filter((result) => result.isExpectedTree).length,
    '  refused as ambiguous': withPatch.filter(isAmbiguous).length,
  });
}

const [dataFile, reposFolder, predictionsFile] = process.argv.slice(2);
if (!dataFile || !reposFolder) {
  console.error(
    'Usage: npm run bench:edits -- REPLIES.jsonl REPOS [PREDICTIONS.jsonl]   (clones stand at REPOS/owner/name)',
  );
  process.exit(2);
}

const home = await mkdtemp(join(tmpdir(), 'hula-bench-'));
try {
  const settings = loadSettings({ ...process.env, HULA_HOME: home }, home);
  const results: Result[] = [];
  for (const line of (await readFile(dataFile, 'utf8')).split('\n').filter(Boolean)) {
    const row = rowSchema.parse(JSON.parse(line));
    results.push(await replay(row, new Mirror(resolve(reposFolder, row.repo), settings)));
  }
  report(results);

  const predictions = results.map(({ row: { instance_id, model }, patch = '' }) =>
    JSON.stringify({ instance_id, model_name_or_path: model, model_patch: patch }),
  );
  if (predictionsFile) await writeFile(predictionsFile, `${predictions.join('\n')}\n`);
} finally {
  await rm(home, { recursive: true, force: true });
}
