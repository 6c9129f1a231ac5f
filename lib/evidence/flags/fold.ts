import { FLAG_KINDS, type Flag } from '../../../contracts/evidence.ts';
import { count, oneLine, shorten } from '../../../contracts/wording.ts';
import type { Sighting, Wording } from './sighting.ts';

/** So that a flood of one kind hides no other. */
const MOST_OF_A_KIND = 10;
const MOST_NAMES = 3;
const LONGEST_NAME = 80;

type Mask = (text: string) => string;

function listNames(sightings: Sighting[], mask: Mask): string {
  const names = [...new Set(sightings.flatMap(({ name }) => name ?? []))];
  const shown = names.slice(0, MOST_NAMES).map((name) => shorten(oneLine(mask(name)), LONGEST_NAME));
  const last = names.length > MOST_NAMES ? `${names.length - MOST_NAMES} more` : shown.pop();
  return shown.length > 0 ? `${shown.join(', ')} and ${last}` : (last ?? '');
}

function toFlag(sightings: Sighting[], mask: Mask): Flag {
  const { wording, path, line } = sightings[0] as Sighting;
  const text = ((sightings.length > 1 && wording.many) || wording.one)
    .replace('{count}', sightings.length.toLocaleString('en-US'))
    .replace('{names}', () => listNames(sightings, mask));
  const place = line && { line: line.number, side: line.mark === '-' ? ('old' as const) : ('new' as const) };
  return { kind: wording.kind, path, ...place, text };
}

/** Makes one flag of what is alike in a file, and one of all that is over a kind's limit. */
export function foldSightings(sightings: Sighting[], mask: Mask): Flag[] {
  const byFile = new Map<string, Map<Wording, Sighting[]>>();
  for (const sighting of sightings) {
    const groups = byFile.get(sighting.path) ?? new Map<Wording, Sighting[]>();
    byFile.set(sighting.path, groups);
    const group = groups.get(sighting.wording) ?? [];
    group.push(sighting);
    groups.set(sighting.wording, group);
  }
  const groups = [...byFile.values()].flatMap((file) => [...file.values()]);

  return FLAG_KINDS.flatMap((kind) => {
    const all = groups.filter(([first]) => first?.wording.kind === kind);
    const flags = all.slice(0, MOST_OF_A_KIND).map((group) => toFlag(group, mask));
    const [last, more] = [flags.at(-1), all.length - MOST_OF_A_KIND];
    return last && more > 0
      ? flags.with(-1, {
          ...last,
          text: `${last.text} Not listed: ${count(more, 'more flag')} of this kind.`,
        })
      : flags;
  });
}
