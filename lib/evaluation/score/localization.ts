import { isRegularFile, type Snapshot } from '../../git/snapshot.ts';
import { type Entities, findEntities } from '../../syntax/entities.ts';
import { isParsedCode } from '../../syntax/parser.ts';
import { readableText } from '../../system/encoding.ts';

export const LEVELS = ['package', 'class', 'method'] as const;
export type Level = (typeof LEVELS)[number];

export const METRICS = ['accuracy', 'precision', 'recall', 'f1', 'mcc'] as const;
export type Metric = (typeof METRICS)[number];

export interface Confusion extends Record<Metric, number | undefined> {
  n_human: number;
  n_agent: number;
  tp: number;
  fp: number;
  fn: number;
  tn: number;
}

/** The entities that a change touches, each with whether the base has it. */
export type Touched = Record<Level, Map<string, boolean>>;

export interface EntityCounts {
  packages: Set<string>;
  classes: number;
  methods: number;
}

/** Counts the entities of trees. Commits of one repository share most files, so each is parsed once. */
export class EntityCounter {
  private readonly known = new Map<string, { package: string; classes: number; methods: number }>();

  async count(base: Snapshot, counts: (path: string) => boolean): Promise<EntityCounts> {
    const files = [...base.entries.values()].filter(
      (entry) => isRegularFile(entry) && isParsedCode(entry.path) && counts(entry.path),
    );
    const keyOf = (path: string): string => `${base.entries.get(path)?.oid} ${path}`;

    for await (const { path, bytes } of base.readMany(
      files.filter((file) => !this.known.has(keyOf(file.path))),
    )) {
      const { classes, methods, ...rest } = await findEntities(path, readableText(bytes) ?? '');
      // A part of a string keeps the whole file's text in memory, and a copy does not.
      this.known.set(keyOf(path), {
        package: Buffer.from(rest.package).toString(),
        classes: classes.size,
        methods: methods.size,
      });
    }

    const totals: EntityCounts = { packages: new Set(), classes: 0, methods: 0 };
    for (const file of files.flatMap(({ path }) => this.known.get(keyOf(path)) ?? [])) {
      totals.packages.add(file.package);
      totals.classes += file.classes;
      totals.methods += file.methods;
    }
    return totals;
  }
}

async function entitiesIn(tree: Snapshot, path: string): Promise<Entities | undefined> {
  const text = await tree.readText(path);
  return text === undefined ? undefined : findEntities(path, text);
}

export async function findTouched(
  base: Snapshot,
  changed: Snapshot,
  paths: string[],
  { packages }: EntityCounts,
): Promise<Touched> {
  const touched: Touched = { package: new Map(), class: new Map(), method: new Map() };
  for (const path of paths.filter(isParsedCode)) {
    const [before, after] = [await entitiesIn(base, path), await entitiesIn(changed, path)];
    for (const side of [before, after])
      if (side) touched.package.set(side.package, packages.has(side.package));

    for (const [level, kind] of [
      ['class', 'classes'],
      ['method', 'methods'],
    ] as const) {
      for (const name of new Set([before, after].flatMap((side) => [...(side?.[kind].keys() ?? [])]))) {
        const old = before?.[kind].get(name);
        if (old !== after?.[kind].get(name)) touched[level].set(`${path} ${name}`, old !== undefined);
      }
    }
  }
  return touched;
}

export function compare(human: Touched, agent: Touched, totals: EntityCounts, level: Level): Confusion {
  const total = { package: totals.packages.size, class: totals.classes, method: totals.methods }[level];
  const tp = [...agent[level].keys()].filter((name) => human[level].has(name)).length;
  const touchedInBase = [...new Map([...human[level], ...agent[level]]).values()].filter(Boolean).length;
  return confusionOf(tp, agent[level].size - tp, human[level].size - tp, total - touchedInBase);
}

/** Where the person changed nothing at a level, there is nothing to find, and only accuracy has a value. */
export function confusionOf(tp: number, fp: number, fn: number, tn: number): Confusion {
  const ratio = (part: number, whole: number): number | undefined =>
    tp + fn === 0 ? undefined : whole === 0 ? 0 : part / whole;
  const all = tp + fp + fn + tn;
  const spread = Math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn));
  return {
    ...{ n_human: tp + fn, n_agent: tp + fp, tp, fp, fn, tn },
    accuracy: all === 0 ? undefined : (tp + tn) / all,
    precision: ratio(tp, tp + fp),
    recall: ratio(tp, tp + fn),
    f1: ratio(2 * tp, 2 * tp + fp + fn),
    // With no true negative the formula has no value, though the match may be perfect.
    mcc: tp > 0 && fp + fn === 0 ? 1 : ratio(tp * tn - fp * fn, spread),
  };
}
