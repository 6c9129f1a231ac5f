import { posix } from 'node:path';
import type { ChangedFile, Finding } from '../../contracts/content.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { kindOf, nameOf, subjectOf } from '../search/kinds.ts';
import { isParsedCode } from '../syntax/parser.ts';
import { shortNameOf } from './result.ts';

const MOST_READ_TESTS = 2_000;
const LARGEST_READ_TEST = 512 * 1024;
const IMPORT = /^.*\b(?:import|from|require|use|include)\b.*$/gm;

/** The text of each test file that is near a change, by path. */
export type NearTests = Map<string, string>;

export function isTestFile(path: string): boolean {
  return kindOf(path) === 'test' || /(^|\/)conftest\.py$/.test(path);
}

export function testFilesOf({ entries }: Snapshot): string[] {
  return [...entries.keys()].filter((path) => isTestFile(path) && isParsedCode(path));
}

/** The test files that a change touches, and those that are named after a changed file, import it, or share its Go package. */
export async function findNearTests(tree: Snapshot, files: ChangedFile[]): Promise<NearTests> {
  const changed = new Set(files.map(({ path }) => path));
  const code = [...changed].filter((path) => ['source', 'test'].includes(kindOf(path)));
  const names = new Set(code.map(nameOf));
  const goPackages = new Set(code.filter((path) => path.endsWith('.go')).map(posix.dirname));
  const isNamed = (path: string): boolean =>
    changed.has(path) ||
    names.has(subjectOf(path)) ||
    (path.endsWith('.go') && goPackages.has(posix.dirname(path)));
  const importsChange = (text: string): boolean =>
    (text.match(IMPORT) ?? []).some((line) => line.split(/[^\w-]+/).some((word) => names.has(word)));

  const tests = testFilesOf(tree);
  const readable = tests.filter((path) => (tree.entries.get(path)?.size ?? 0) <= LARGEST_READ_TEST);
  const texts = await tree.readTexts([...tests.filter(isNamed), ...readable.slice(0, MOST_READ_TESTS)]);
  return new Map([...texts].filter(([path, text]) => isNamed(path) || importsChange(text)));
}

/** Many runners name a failed test and not its file, so the name is looked for in the files. */
export function holdsTest(files: NearTests, { path, test }: Finding): boolean {
  if (path) return files.has(path);
  const name = shortNameOf(test ?? '');
  const words = (test ?? '').split(/\W+/);
  const [goParent = name] = /^Test\w*(?=\/)/.exec(name) ?? [];
  return [...files].some(([file, text]) => text.includes(goParent) || words.includes(nameOf(file)));
}
