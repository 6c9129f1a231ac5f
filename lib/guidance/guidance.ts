import { LRUCache } from 'lru-cache';
import type { LessonInForce } from '../../contracts/lessons.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { globMatcher } from '../system/glob-matcher.ts';
import { type GuidanceFile, readGuidanceFiles } from './files.ts';
import { splitFrontMatter } from './front-matter.ts';
import { readImports } from './imports.ts';

/** Where something holds: in a folder, and there perhaps only for some patterns. */
export interface Scope {
  folder: string;
  patterns: string[];
}

/** A text that the model is given whole, once it works in its scope. */
export interface Guide extends Scope {
  path: string;
  text: string;
}

/** A text that the model is only told of, and reads if the work calls for it. */
export interface Skill extends Scope {
  path: string;
  description: string;
}

export interface Guidance {
  guides: Guide[];
  skills: Skill[];
  lessons: LessonInForce[];
}

type OwnGuidance = Omit<Guidance, 'lessons'>;

const EVERYTHING = /^(\*\*?|\*\*\/\*)$/;

/** Every step of an agent asks. */
const cache = new LRUCache<string, OwnGuidance>({
  max: 32,
  maxSize: 32 * 1024 * 1024,
  sizeCalculation: ({ guides }) => guides.reduce((size, { text }) => size + text.length, 1),
});

/** All that a commit tells agents. Pass the base, so that a change cannot write its own instructions. */
export async function readGuidance(base: Snapshot): Promise<OwnGuidance> {
  const known = base.key && cache.get(base.key);
  if (known) return known;

  const guidance: OwnGuidance = { guides: [], skills: [] };
  for (const found of (await readGuidanceFiles(base)).flatMap(classify)) {
    if ('description' in found) guidance.skills.push(found);
    else
      guidance.guides.push(
        found,
        ...(await readImports(base, found)).map((source) => ({ ...found, ...source })),
      );
  }
  if (base.key) cache.set(base.key, guidance);
  return guidance;
}

function classify({ kind, path, folder, text }: GuidanceFile): (Guide | Skill)[] {
  const scope = { path, folder, patterns: [] };
  if (kind === 'guide') return [{ ...scope, text: text.trim() }];

  const { matter, body } = splitFrontMatter(text);
  // With its scope unknown, the model can still judge by its start.
  const opening = body.split('\n').find((line) => /\p{L}/u.test(line)) ?? '';
  if (!matter) return [{ ...scope, description: opening }];
  if (matter.isManual || !body) return [];

  const isEverywhere = matter.isAlways || matter.patterns.some((pattern) => EVERYTHING.test(pattern));
  const patterns = isEverywhere ? [] : matter.patterns;
  if (kind === 'skill') return [{ ...scope, patterns, description: matter.description || opening }];
  if (kind === 'rule' || isEverywhere || patterns.length > 0) return [{ ...scope, patterns, text: body }];
  return [{ ...scope, description: matter.description || opening }];
}

export function holdsEverywhere({ folder, patterns }: Scope): boolean {
  return !folder && patterns.length === 0;
}

function holdsFor(scope: Scope, paths: string[]): boolean {
  const { folder, patterns } = scope;
  const inside = paths.filter((path) => path.startsWith(folder));
  if (patterns.length === 0) return !folder || inside.length > 0;

  const matcher = (given: string[]): ((path: string) => boolean) => {
    const globs = given.flatMap((pattern) => [pattern, `${pattern.replace(/\/$/, '')}/**`].map(globMatcher));
    // A folder's rules write their patterns from that folder, or from the root.
    return (path) => globs.some((matches) => matches(path.slice(folder.length)) || matches(path));
  };
  const included = patterns.filter((pattern) => !pattern.startsWith('!'));
  const isIncluded = matcher(included.length > 0 ? included : ['**']);
  const isExcluded = matcher(
    patterns.flatMap((pattern) => (pattern.startsWith('!') ? pattern.slice(1) : [])),
  );
  return inside.some((path) => isIncluded(path) && !isExcluded(path));
}

export function scopeOf({ paths }: LessonInForce): Scope {
  return { folder: '', patterns: paths };
}

function firstOfEach<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  const seen = new Set<string>();
  return items.filter((item) => !seen.has(keyOf(item)) && seen.add(keyOf(item)));
}

/** What holds for work on some paths. A text that a folder has under several names is there once. */
export function guidanceFor({ guides, skills, lessons }: Guidance, paths: string[]): Guidance {
  const holding = firstOfEach(
    guides.filter((guide) => holdsFor(guide, paths)),
    ({ path }) => path,
  );
  return {
    guides: firstOfEach(holding, ({ folder, patterns, text }) => [folder, patterns, text].join('\0')),
    skills: firstOfEach(
      skills.filter((skill) => holdsFor(skill, paths)),
      ({ path, description }) => `${path.split('/').slice(-2)} ${description}`,
    ),
    lessons: lessons.filter((lesson) => holdsFor(scopeOf(lesson), paths)),
  };
}
