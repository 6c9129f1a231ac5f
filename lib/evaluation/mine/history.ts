import type { Mirror } from '../../git/mirror.ts';
import { kindOf } from '../../search/kinds.ts';

const RELEASE_NOTES =
  /(^|\/)((change(s|log)|history|news|release[-_]?notes)(\.(md|rst|txt|xml|adoc))?|(\.changeset|changelog(\.d)?|newsfragments|release-notes)\/.*)$/i;

/** `LANG-747` in any case, with a blank or an underscore for the dash too; and `#12` or `gh-12`. */
const KEY = /(?<![\w/-])(?:([a-z][a-z0-9_]*?)[-_ ]|#)(\d{1,9})(?!\d|\.\d)|(?<=\/browse\/)([a-z]\w*)-(\d+)/gi;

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
  return [...text.matchAll(KEY)].map(([, project, number, linkedProject, linkedNumber]) => {
    const prefix = (project ?? linkedProject ?? 'GH').toUpperCase();
    return `${prefix === 'GH' ? '#' : `${prefix}-`}${Number(number ?? linkedNumber)}`;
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
  const fix = files.filter(({ path }) => kindOf(path) !== 'test');
  return {
    fixPaths: fix.map(({ path }) => path),
    testPaths: files.filter((file) => !fix.includes(file)).map(({ path }) => path),
    lines: fix.reduce((sum, { lines }) => sum + lines, 0),
  };
}

/** One commit for each issue: the first that brings tests, or else the first. */
export function onePerIssue(fixes: FixCommit[]): FixCommit[] {
  const chosen = new Map<string, FixCommit>();
  for (const fix of fixes) {
    const earlier = chosen.get(fix.key);
    if (!earlier || (earlier.testPaths.length === 0 && fix.testPaths.length > 0)) chosen.set(fix.key, fix);
  }
  return [...chosen.values()];
}
