import type { Corpus } from '../index/corpus.ts';
import { ENTRY } from '../index/document.ts';
import type { Query } from '../query.ts';
import { hashOf } from '../terms.ts';
import { add, HashSlots, noScores, raise, type Scores } from './scores.ts';

/** For each file, the name from the issue that it defines and that weighs the most. */
export type NameEvidence = Map<number, { name: string; weight: number }>;

/** For the hash of each of the names: the files that define it. */
export function findDefiners({ files }: Corpus, names: Iterable<string>): Map<number, Set<number>> {
  const wanted = new HashSlots([...names].map(hashOf));
  const definers = new Map<number, Set<number>>();
  for (const [index, { document }] of files.entries()) {
    for (const entry of document.names) {
      const hash = entry >>> ENTRY.shift;
      if (wanted.slotOf(hash) >= 0) definers.set(hash, (definers.get(hash) ?? new Set<number>()).add(index));
    }
  }
  return definers;
}

/** Files that define exactly what the issue names. A name counts less the more source files share it. */
export function nameSignals(
  corpus: Corpus,
  query: Query,
): { signals: Record<string, Scores>; evidence: NameEvidence } {
  const signals = {
    defines: noScores(corpus),
    definesFirst: noScores(corpus),
    definesMember: noScores(corpus),
    fileInTitle: noScores(corpus),
  };
  const evidence: NameEvidence = new Map();
  const found = findDefiners(corpus, query.names.keys());
  const definersOf = (name: string): number[] => [...(found.get(hashOf(name)) ?? [])];
  const shareOf = (holders: number[]): number =>
    1 / Math.max(1, holders.filter((index) => corpus.files[index]?.kind === 'source').length);

  for (const [name, { counts, isCode, order }] of query.names) {
    const holders = definersOf(name);
    const share = shareOf(holders) * (isCode || /^\p{Lu}/u.test(name) ? 1 : 0.3);
    for (const index of holders) {
      if (counts.prose) add(signals.defines, index, share * (1 + Math.log(counts.prose)));
      if (isCode) raise(signals.definesFirst, index, share / (1 + order));

      const weight = share * (counts.title ? 4 : counts.prose ? 2 : 1);
      if (weight > (evidence.get(index)?.weight ?? 0)) evidence.set(index, { name, weight });
    }
  }

  for (const [owner, member] of query.members.filter(([left, right]) => left !== right)) {
    const isOwner = (index: number): boolean =>
      corpus.files[index]?.name === owner || !!found.get(hashOf(owner))?.has(index);
    const both = definersOf(member).filter(isOwner);
    for (const index of both)
      raise(signals.definesMember, index, shareOf(both) * (query.names.get(member)?.counts.prose ? 1 : 0.5));
  }

  const inTitle = new Map<number, number[]>();
  for (const [index, { nameTerm }] of corpus.files.entries()) {
    if (query.terms.get(nameTerm)?.counts.title && !inTitle.get(nameTerm)?.push(index))
      inTitle.set(nameTerm, [index]);
  }
  for (const namesakes of inTitle.values()) {
    const share = shareOf(namesakes);
    for (const index of namesakes) raise(signals.fileInTitle, index, share);
  }

  return {
    signals: Object.fromEntries(
      Object.entries(signals).map(([name, scores]) => [name, scores.map(Math.log1p)]),
    ),
    evidence,
  };
}
