import type { Corpus, IndexedFile } from '../index/corpus.ts';
import { ENTRY } from '../index/document.ts';
import { noScores, relative, type Scores } from './scores.ts';
import type { TermWeights } from './term-weights.ts';

const K1 = 1.2;
const B = 0.75;
const USUAL_CHUNK_TERMS = 150;
const USUAL_SYMBOL_TERMS = 60;

/** BM25's share of a term's weight, for how often it occurs in a text that is so many times the usual length. */
export function saturation(count: number, relativeLength: number): number {
  return (count * (K1 + 1)) / (count + K1 * (1 - B + B * relativeLength));
}

export interface FileMatch {
  /** Each chunk's score, by the `all` and by the `repeated` weights. */
  all: number[];
  repeated: number[];
  /** How often each of the query's terms occurs in the file, by slot. */
  counts: Map<number, number>;
}

export function matchFile({ document }: IndexedFile, weights: TermWeights): FileMatch {
  const { terms, chunkEnds, chunkLengths } = document;
  const match: FileMatch = { all: [], repeated: [], counts: new Map() };
  let at = 0;
  for (let chunk = 0; chunk < chunkEnds.length; chunk++) {
    const length = Math.max(0.5, (chunkLengths[chunk] as number) / USUAL_CHUNK_TERMS);
    let [all, repeated] = [0, 0];
    for (const end = chunkEnds[chunk] as number; at < end; at++) {
      const entry = terms[at] as number;
      const slot = weights.slotOf(entry >>> ENTRY.shift);
      if (slot < 0) continue;
      const share = saturation(entry & ENTRY.count, length);
      all += share * (weights.all[slot] as number);
      repeated += share * (weights.repeated[slot] as number);
      match.counts.set(slot, (match.counts.get(slot) ?? 0) + (entry & ENTRY.count));
    }
    match.all.push(all);
    match.repeated.push(repeated);
  }
  return match;
}

function scoreFile(file: IndexedFile, weights: TermWeights, usualLength: number) {
  const { all, repeated, counts } = matchFile(file, weights);
  let [fileProse, fileTopics, titleCover, proseMass, symbolsTitle] = [0, 0, 0, 0, 0];
  for (const [slot, count] of counts) {
    const share = saturation(count, file.length / usualLength);
    fileProse += share * (weights.prose[slot] as number);
    fileTopics += share * (weights.topical[slot] as number);
    titleCover += weights.title[slot] as number;
    proseMass += Math.log1p(count) * (weights.prose[slot] as number);
  }

  const { symbols } = file.document;
  for (const entry of symbols) {
    const slot = weights.slotOf(entry >>> ENTRY.shift);
    if (slot >= 0)
      symbolsTitle +=
        saturation(entry & ENTRY.count, symbols.length / USUAL_SYMBOL_TERMS) *
        (weights.title[slot] as number);
  }

  const sumOf = (hashes: number[], field: Float32Array): number =>
    hashes.reduce((total, hash) => {
      const slot = weights.slotOf(hash);
      return slot < 0 ? total : total + (field[slot] as number);
    }, 0);
  const nameLength = Math.sqrt(file.nameTerms.length || 1);
  const [first = 0, second = 0, third = 0] = repeated.sort((a, b) => b - a);
  return {
    fileProse,
    fileTopics,
    titleCover,
    // It weighs against a file that has the words only because it is huge.
    proseMass,
    bestChunk: all.reduce((best, score) => Math.max(best, score), 0),
    bestChunks: first + second + third,
    symbolsTitle,
    nameProse: sumOf(file.nameTerms, weights.prose) / nameLength,
    nameAll: sumOf(file.nameTerms, weights.all) / nameLength,
    folders: sumOf(file.folderTerms, weights.all),
  };
}

/** BM25 of the issue against each file, its best chunks, its definitions' names and its path. */
export function textSignals(corpus: Corpus, weights: TermWeights): Record<string, Scores> {
  const sources = corpus.files.filter(({ kind }) => kind === 'source');
  const usualLength =
    sources.reduce((sum, { length }) => sum + length, 0) / sources.length || USUAL_CHUNK_TERMS;
  const signals: Record<string, Scores> = {};
  for (const [index, file] of corpus.files.entries()) {
    const row = scoreFile(file, weights, usualLength);
    for (const name in row) {
      signals[name] ??= noScores(corpus);
      signals[name][index] = row[name as keyof typeof row];
    }
  }
  return Object.fromEntries(
    Object.entries(signals).map(([name, scores]) => [name, relative(corpus, scores)]),
  );
}
