import type { Corpus } from '../index/corpus.ts';
import { ENTRY } from '../index/document.ts';
import type { Query } from '../query.ts';
import { hashOf, wholeTerm } from '../terms.ts';
import { add, HashSlots, noScores, raise, type Scores } from './scores.ts';

/** For each file, the name from the issue that it defines and that tells the most. */
export type NameEvidence = Map<number, { name: string; weight: number }>;

const SIGNALS = [
  'typeInTitle',
  'functionInTitle',
  'definesInProse',
  'definesInCode',
  'definesFirst',
  'definesMember',
  'fileInTitle',
  'fileInProse',
  'fileInCode',
  'fileFirst',
  'fileLikeTitle',
] as const;

/** Files that define, or are called, exactly what the issue names. A name counts less the more files share it. */
export function nameSignals(
  corpus: Corpus,
  query: Query,
): { signals: Record<string, Scores>; evidence: NameEvidence } {
  const signals = Object.fromEntries(SIGNALS.map((name) => [name, noScores(corpus)])) as Record<
    (typeof SIGNALS)[number],
    Scores
  >;
  const evidence: NameEvidence = new Map();
  const definers = findDefiners(corpus, query.names.keys());
  const namesakes = groupBy(corpus, ({ name }) => (query.names.has(name) ? name : undefined));
  const shareOf = (holders: number[]): number =>
    1 / Math.max(1, holders.filter((index) => corpus.files[index]?.kind === 'source').length);

  for (const [name, { counts, isCode, order }] of query.names) {
    const holders = definers.get(hashOf(name)) ?? new Map<number, boolean>();
    const share = shareOf([...holders.keys()]) * (isCode || /^\p{Lu}/u.test(name) ? 1 : 0.3);
    for (const [index, isType] of holders) {
      if (counts.title) add(isType ? signals.typeInTitle : signals.functionInTitle, index, share);
      add(
        counts.prose ? signals.definesInProse : signals.definesInCode,
        index,
        share * (1 + Math.log(counts.prose || counts.all)),
      );
      if (isCode) raise(signals.definesFirst, index, share / (1 + order));

      const weight = share * (counts.title ? 4 : counts.prose ? 2 : 1);
      if (weight > (evidence.get(index)?.weight ?? 0)) evidence.set(index, { name, weight });
    }

    const called = namesakes.get(name) ?? [];
    const fileShare = shareOf(called) * (isCode || /^\p{Lu}/u.test(name) ? 1 : 0.5);
    for (const index of called) {
      if (counts.title) raise(signals.fileInTitle, index, fileShare);
      raise(
        counts.prose ? signals.fileInProse : signals.fileInCode,
        index,
        fileShare * (1 + Math.log(counts.prose || counts.all)),
      );
      if (isCode) raise(signals.fileFirst, index, fileShare / (1 + order));
    }
  }

  const inTitle = groupBy(corpus, ({ nameTerm }) =>
    query.terms.get(nameTerm)?.counts.title ? nameTerm : undefined,
  );
  for (const called of inTitle.values())
    for (const index of called) raise(signals.fileLikeTitle, index, shareOf(called));

  for (const [owner, member] of query.members) {
    const owners = new Set([...(definers.get(hashOf(owner))?.keys() ?? []), ...(namesakes.get(owner) ?? [])]);
    const both = [...(definers.get(hashOf(member))?.keys() ?? [])].filter(
      (index) => owners.has(index) && wholeTerm(owner) !== wholeTerm(member),
    );
    for (const index of both)
      raise(signals.definesMember, index, shareOf(both) * (query.names.get(member)?.counts.prose ? 1 : 0.5));
  }

  for (const name of SIGNALS) signals[name] = signals[name].map(Math.log1p);
  return { signals, evidence };
}

/** For the hash of each of the names: the files that define it, and whether as a type. */
export function findDefiners({ files }: Corpus, names: Iterable<string>): Map<number, Map<number, boolean>> {
  const wanted = new HashSlots([...names].map(hashOf));
  const definers = new Map<number, Map<number, boolean>>();
  for (const [index, { document }] of files.entries()) {
    for (const entry of document.names) {
      const hash = entry >>> ENTRY.shift;
      if (wanted.slotOf(hash) < 0) continue;
      const holders = definers.get(hash) ?? new Map<number, boolean>();
      definers.set(hash, holders.set(index, holders.get(index) || (entry & ENTRY.flag) > 0));
    }
  }
  return definers;
}

export function groupBy<Key>(
  { files }: Corpus,
  keyOf: (file: Corpus['files'][number]) => Key | undefined,
): Map<Key, number[]> {
  const groups = new Map<Key, number[]>();
  for (const [index, file] of files.entries()) {
    const key = keyOf(file);
    if (key === undefined) continue;
    if (!groups.get(key)?.push(index)) groups.set(key, [index]);
  }
  return groups;
}
