import type { Mirror } from '../../git/mirror.ts';
import { kindOf } from '../../search/kinds.ts';
import { isTestPath } from '../tests/paths.ts';

const RELEASE_NOTES =
  /(^|\/)((change(s|log)|history|news|release[-_]?notes)(\.(md|rst|txt|xml|adoc))?|(\.changeset|changelog(\.d)?|newsfragments|release-notes)\/.*)$/i;

/** `LANG-747` in any case, with a blank or an underscore for the dash too; and `#12` or `gh-12`. */
const KEY = /(?<![a-z0-9])([a-z][a-z0-9_]*?)[-_ ](\d{1,9})(?!\d|\.\d)|(?<![\w/])#(\d{1,9})\b/gi;

export interface FixCommit {
  key: string;
  commit: string;
  parent: string;
  date: string;
  fixPaths: string[];
  testPaths: string[];
  /** Added and removed, in the fix alone. */
  lines: number;
}

export function keysIn(text: string): string[] {
  return [...text.matchAll(KEY)].flatMap(([, word = 'GH', number, bare]) => {
    // In `hotfix_PAY-12`, the project may be all of the word or its end.
    const projects = new Set(
      [word, word.slice(word.lastIndexOf('_') + 1)].map((project) => project.toUpperCase()),
    );
    return [...projects].map(
      (project) => `${project === 'GH' ? '#' : `${project}-`}${Number(number ?? bare)}`,
    );
  });
}

/** The commits that name an issue and change source code, oldest first. Merges and reverts are no fixes. */
export async function findFixCommits(
  mirror: Mirror,
  head: string,
  isKey: (key: string) => boolean,
): Promise<FixCommit[]> {
  const log = await mirror.text([
    'log',
    '--no-merges',
    '--reverse',
    '-z',
    '--format=%H %aI %P%n%B',
    head,
    '--',
  ]);
  const fixes: FixCommit[] = [];
  for (const entry of log.split('\0')) {
    const [heading = '', ...message] = entry.split('\n');
    const [commit = '', date = '', parent] = heading.split(' ');
    const key = keysIn(message.join('\n')).find(isKey);
    if (!key || !parent || /^revert\b/i.test(message[0] ?? '')) continue;

    const change = await describeChange(mirror, parent, commit);
    if (change.fixPaths.some((path) => kindOf(path) === 'source'))
      fixes.push({ key, commit, parent, date, ...change });
  }
  return fixes;
}

async function describeChange(
  mirror: Mirror,
  parent: string,
  commit: string,
): Promise<Pick<FixCommit, 'fixPaths' | 'testPaths' | 'lines'>> {
  const output = await mirror.text(['diff-tree', '-r', '-z', '--numstat', '--no-renames', parent, commit]);
  const files = [...output.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]+)/g)]
    .map(([, added, removed, path = '']) => ({ path, lines: Number(added) + Number(removed) || 0 }))
    .filter(({ path }) => !RELEASE_NOTES.test(path));
  const fix = files.filter(({ path }) => !isTestPath(path));
  return {
    fixPaths: fix.map(({ path }) => path),
    testPaths: files.filter((file) => !fix.includes(file)).map(({ path }) => path),
    lines: fix.reduce((sum, { lines }) => sum + lines, 0),
  };
}

/** The first commit of each issue. The base of a later one holds a part of the fix. */
export function onePerIssue(fixes: FixCommit[]): FixCommit[] {
  return [...new Map(fixes.toReversed().map((fix) => [fix.key, fix])).values()];
}
