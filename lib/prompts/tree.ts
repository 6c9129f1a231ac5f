import { posix } from 'node:path';
import { count } from '../../contracts/wording.ts';
import { kindOf } from '../search/kinds.ts';

const MOST_NAMES_NEAR = 60;

export function drawTree(paths: string[]): string {
  const folders = new Map<string, string[]>();
  for (const path of paths.toSorted()) {
    const folder = path.slice(0, path.lastIndexOf('/') + 1) || './';
    const names = folders.get(folder) ?? [];
    names.push(path.slice(path.lastIndexOf('/') + 1));
    folders.set(folder, names);
  }
  return [...folders].map(([folder, names]) => `${folder}\n  ${names.join(' ')}`).join('\n');
}

/**
 * The whole tree if it fits. If not, the fullest folders show only how many files they hold, and then the
 * deepest. The folders of the `likely` files are the last to go.
 */
export function fitTree(paths: string[], room: number, likely: string[] = []): string {
  const foldersOf = (path: string): string[] => path.split('/').slice(0, -1);
  const near = new Set(likely.map((path) => `${posix.dirname(path)}/`));
  // A folder of images, fonts or vendored code is only counted.
  const foreign = new Set(paths.filter((path) => kindOf(path) === 'foreign'));
  const deepest = paths.reduce((most, path) => Math.max(most, foldersOf(path).length), 0);
  const draw = (depth: number, mostNames: number): string => {
    const folders = new Map<string, string[]>();
    for (const path of paths.toSorted()) {
      const folder = foldersOf(path)
        .slice(0, near.has(`${posix.dirname(path)}/`) ? undefined : depth)
        .map((name) => `${name}/`)
        .join('');
      folders
        .set(folder, folders.get(folder) ?? [])
        .get(folder)
        ?.push(path.slice(folder.length));
    }
    return [...folders]
      .map(([folder, names]) => {
        const most = near.has(folder) ? Math.max(mostNames, MOST_NAMES_NEAR) : mostNames;
        const isOwn = names.some((name) => !foreign.has(folder + name));
        const isListed =
          !folder || (isOwn && names.length <= most && !names.some((name) => name.includes('/')));
        return `${folder || './'} ${isListed ? names.join(' ') : `(${count(names.length, 'file')})`}`;
      })
      .join('\n');
  };

  const depths = Array.from({ length: deepest }, (_, index) => deepest - index);
  let tree = '';
  for (const [depth, mostNames] of [
    ...[Infinity, 60, 30, 15, 5].map((most) => [deepest, most]),
    ...depths.map((depth) => [depth, 0]),
  ] as [number, number][]) {
    tree = draw(depth, mostNames);
    if (tree.length <= room) return tree;
  }
  return likely.length > 0 ? fitTree(paths, room) : tree;
}
