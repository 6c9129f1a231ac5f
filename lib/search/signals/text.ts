import type { Corpus, IndexedFile } from '../index/corpus.ts';
import { ENTRY } from '../index/document.ts';
import type { Query } from '../query.ts';
import { HashSlots, noScores, rarityOf, relative, type Scores } from './scores.ts';

const K1 = 1.2;
const B = 0.75;
const USUAL_CHUNK_TERMS = 150;
const USUAL_SYMBOL_TERMS = 60;

/** BM25's share of a term's weight, for how often it stands in a text that is so many times the usual length. */
export function saturation(count: number, relativeLength: number): number {
  return (count * (K1 + 1)) / (count + K1 * (1 - B + B * relativeLength));
}

/** The query's terms, weighed by how rare they are in a corpus. */
export class TermWeights extends HashSlots {
  readonly rarity: Float32Array;
  readonly title: Float32Array;
  readonly prose: Float32Array;
  readonly all: Float32Array;
  readonly compound: Float32Array;

  constructor({ files }: Corpus, { terms }: Query) {
    super(terms.keys());
    const holders = new Uint32Array(terms.size);
    const lastHolder = new Int32Array(terms.size).fill(-1);
    let readable = 0;
    for (const [index, { document }] of files.entries()) {
      const entries = document.terms;
      if (entries.length > 0) readable += 1;
      for (let at = 0; at < entries.length; at++) {
        const slot = this.slotOf((entries[at] as number) >>> ENTRY.shift);
        if (slot < 0 || lastHolder[slot] === index) continue;
        lastHolder[slot] = index;
        holders[slot] = (holders[slot] as number) + 1;
      }
    }

    this.rarity = Float32Array.from(holders, (count) => (count > 0 ? rarityOf(count, readable) : 0));
    const listed = [...terms.values()];
    const weighed = (countOf: (term: (typeof listed)[number]) => number): Float32Array =>
      Float32Array.from(listed, (term, slot) =>
        countOf(term) > 0 ? (this.rarity[slot] as number) * (1 + Math.log(countOf(term))) : 0,
      );
    this.title = weighed(({ counts }) => counts.title);
    this.prose = weighed(({ counts }) => counts.prose);
    this.all = weighed(({ counts }) => counts.all);
    this.compound = weighed(({ counts, isCompound }) => (isCompound ? counts.all : 0));
  }
}

export interface ChunkScores {
  title: number[];
  prose: number[];
  all: number[];
}

/** Scores each chunk of a file. The terms' counts in the whole file are added to `counts`. */
export function scoreChunks(
  { document }: IndexedFile,
  weights: TermWeights,
  counts?: Map<number, number>,
): ChunkScores {
  const { terms, chunkEnds, chunkLengths } = document;
  const scores: ChunkScores = { title: [], prose: [], all: [] };
  let at = 0;
  for (let chunk = 0; chunk < chunkEnds.length; chunk++) {
    const length = Math.max(0.5, (chunkLengths[chunk] as number) / USUAL_CHUNK_TERMS);
    let [title, prose, all] = [0, 0, 0];
    for (const end = chunkEnds[chunk] as number; at < end; at++) {
      const entry = terms[at] as number;
      const slot = weights.slotOf(entry >>> ENTRY.shift);
      if (slot < 0) continue;
      const share = saturation(entry & ENTRY.count, length);
      title += share * (weights.title[slot] as number);
      prose += share * (weights.prose[slot] as number);
      all += share * (weights.all[slot] as number);
      counts?.set(slot, (counts.get(slot) ?? 0) + (entry & ENTRY.count));
    }
    scores.title.push(title);
    scores.prose.push(prose);
    scores.all.push(all);
  }
  return scores;
}

const SIGNALS = [
  'fileTitle',
  'fileProse',
  'fileAll',
  'identifiers',
  'titleCover',
  'chunkTitle',
  'chunkProse',
  'chunkAll',
  'symbolsTitle',
  'symbolsAll',
  'nameTitle',
  'nameProse',
  'nameAll',
  'folderTitle',
  'folderAll',
  'massTitle',
  'massProse',
] as const;

/** BM25 of the issue against each file, its best chunk, its definitions' names and its path. */
export function textSignals(corpus: Corpus, weights: TermWeights): Record<(typeof SIGNALS)[number], Scores> {
  const signals = Object.fromEntries(SIGNALS.map((name) => [name, noScores(corpus)])) as Record<
    (typeof SIGNALS)[number],
    Scores
  >;
  const sources = corpus.files.filter(({ kind }) => kind === 'source');
  const usualLength =
    sources.reduce((sum, { length }) => sum + length, 0) / sources.length || USUAL_CHUNK_TERMS;

  for (const [index, file] of corpus.files.entries()) {
    const set = (name: (typeof SIGNALS)[number], value: number): void => {
      signals[name][index] = (signals[name][index] as number) + value;
    };
    const counts = new Map<number, number>();
    const chunks = scoreChunks(file, weights, counts);
    set('chunkTitle', Math.max(0, ...chunks.title));
    set('chunkProse', Math.max(0, ...chunks.prose));
    set('chunkAll', Math.max(0, ...chunks.all));

    for (const [slot, count] of counts) {
      const share = saturation(count, file.length / usualLength);
      set('fileTitle', share * (weights.title[slot] as number));
      set('fileProse', share * (weights.prose[slot] as number));
      set('fileAll', share * (weights.all[slot] as number));
      set('identifiers', share * (weights.compound[slot] as number));
      set('titleCover', weights.title[slot] as number);
      set('massTitle', Math.log1p(count) * (weights.title[slot] as number));
      set('massProse', Math.log1p(count) * (weights.prose[slot] as number));
    }

    const { symbols } = file.document;
    for (const entry of symbols) {
      const slot = weights.slotOf(entry >>> ENTRY.shift);
      if (slot < 0) continue;
      const share = saturation(entry & ENTRY.count, symbols.length / USUAL_SYMBOL_TERMS);
      set('symbolsTitle', share * (weights.title[slot] as number));
      set('symbolsAll', share * (weights.all[slot] as number));
    }

    const sum = (hashes: number[], field: Float32Array): number =>
      hashes.reduce((total, hash) => total + (field[weights.slotOf(hash)] ?? 0), 0);
    const nameLength = Math.sqrt(file.nameTerms.length || 1);
    set('nameTitle', sum(file.nameTerms, weights.title) / nameLength);
    set('nameProse', sum(file.nameTerms, weights.prose) / nameLength);
    set('nameAll', sum(file.nameTerms, weights.all) / nameLength);
    set('folderTitle', sum(file.folderTerms, weights.title));
    set('folderAll', sum(file.folderTerms, weights.all));
  }

  for (const name of SIGNALS) signals[name] = relative(corpus, signals[name]);
  return signals;
}
