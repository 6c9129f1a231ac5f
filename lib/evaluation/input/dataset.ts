import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, extname, join, resolve } from 'node:path';
import { jsonrepair } from 'jsonrepair';
import { z } from 'zod';
import { gitRef, line, name, repoAddress } from '../../../contracts/fields.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { InputError } from '../../system/errors.ts';
import { asText, optionalText, readRecords } from './records.ts';
import { toNumber, type Warn } from './rows.ts';

const OWNER_AND_NAME = /^\w[\w.-]*(\/\.?\w[\w.-]*)+$/;
const ID = ['instance', 'id'];
const MODEL = ['model', 'modelName', 'agent'];

/** A list, or one written as text in JSON or as Python prints it, or one test a line. */
function toList(value: unknown): unknown {
  if (typeof value !== 'string') return value ?? [];
  if (!value.trim().startsWith('[')) return value.split('\n').flatMap((test) => test.trim() || []);
  try {
    return JSON.parse(jsonrepair(value));
  } catch {
    return value;
  }
}

const testList = z
  .unknown()
  .optional()
  .transform(toList)
  .pipe(z.array(z.string(), 'must be a list of tests'));

/** With SWE-bench's names. */
const instanceSchema = z.object({
  instance_id: asText.pipe(name),
  repo: line(LIMITS.repo).refine(
    (repo) => OWNER_AND_NAME.test(repo) || repoAddress.safeParse(repo).success,
    'must be owner/name, a git address or an absolute path',
  ),
  repo_url: optionalText.pipe(z.union([z.literal(''), repoAddress])),
  base_commit: asText.pipe(gitRef),
  problem_statement: optionalText,
  patch: optionalText,
  test_patch: optionalText,
  FAIL_TO_PASS: testList,
  PASS_TO_PASS: testList,
  version: optionalText,
  issue_key: optionalText,
});
export type Instance = z.infer<typeof instanceSchema>;

export function readDataset(path: string, warn: Warn): Promise<Instance[]> {
  const columns = {
    ...Object.fromEntries(Object.keys(instanceSchema.shape).map((field) => [field, []])),
    instance_id: ID,
    repo: ['repository'],
    base_commit: ['base'],
  };
  return readRecords(
    path,
    {
      noun: 'instance',
      schema: instanceSchema,
      columns,
      needed: ['instance_id', 'repo', 'base_commit'],
      identity: ({ instance_id }) => instance_id.toLowerCase(),
    },
    warn,
  );
}

/** Where an instance's repository is: among the local clones if a folder of them is given, and by default on GitHub. */
export function addressOf({ repo, repo_url: url }: Instance, clones: string | undefined): string {
  if (!OWNER_AND_NAME.test(repo)) return repo;
  if (clones === undefined) return url || `https://github.com/${repo}.git`;

  const found = [repo, `${repo}.git`, repo.toLowerCase()]
    .map((path) => resolve(clones, path))
    .find(existsSync);
  if (!found) throw new InputError(`there is no clone at ${resolve(clones, repo)}`);
  return found;
}

export interface Submission {
  instance: string;
  model: string;
  patch: string;
  /** False where the agent ran out of time or failed. */
  isFinished: boolean;
  /** False for a trial that its run did not get to. */
  hasRun: boolean;
}

const submissionSchema = z.object({
  instance_id: asText.pipe(name),
  model_name_or_path: optionalText,
  model_patch: z.string().nullable(),
  outcome: optionalText,
});

/** SWE-bench's predictions, from files and folders of them. A row that names no model takes its file's name. */
export async function readSubmissions(paths: string[], warn: Warn): Promise<Submission[]> {
  const files = paths.flatMap((path) => {
    if (!existsSync(path) || !statSync(path).isDirectory()) return path;
    const names = readdirSync(path).filter((file) => /^[^.].*\.(jsonl?|parquet|[ct]sv)$/i.test(file));
    if (names.length === 0) throw new InputError(`${path}: holds no JSON, Parquet or CSV file.`);
    return names.sort().map((file) => join(path, file));
  });

  const submissions: Submission[] = [];
  for (const file of files) {
    const rows = await readRecords(
      file,
      {
        noun: 'prediction',
        schema: submissionSchema,
        columns: {
          instance_id: ID,
          model_name_or_path: MODEL,
          model_patch: ['patch', 'prediction'],
          outcome: [],
        },
        needed: ['instance_id', 'model_patch'],
        identity: (row) => `${row.instance_id.toLowerCase()}\n${row.model_name_or_path}`,
      },
      warn,
    );
    for (const row of rows)
      submissions.push({
        instance: row.instance_id,
        model: row.model_name_or_path.trim() || basename(file, extname(file)),
        patch: row.model_patch ?? '',
        isFinished: !['failed', 'timed-out'].includes(row.outcome),
        hasRun: row.outcome !== 'not-run',
      });
  }
  return submissions;
}

const SCORE_HELP = 'must be a number from 1 to 4';
const ratingSchema = z.object({
  instance_id: asText.pipe(name),
  model: optionalText,
  score: z.unknown().transform(toNumber).pipe(z.number(SCORE_HELP).min(1, SCORE_HELP).max(4, SCORE_HELP)),
  rater: optionalText,
});
export type Rating = z.infer<typeof ratingSchema>;

/** People's scores of similarity. */
export function readRatings(path: string, warn: Warn): Promise<Rating[]> {
  const columns = {
    instance_id: [...ID, 'issueKey'],
    model: ['modelNameOrPath', ...MODEL],
    score: ['similarity', 'humanScore', 'rating'],
    rater: ['reviewer'],
  };
  return readRecords(
    path,
    {
      noun: 'score',
      schema: ratingSchema,
      columns,
      needed: ['instance_id', 'score'],
      identity: ({ instance_id, model, rater }) => [instance_id, model, rater].join('\n'),
    },
    warn,
  );
}
