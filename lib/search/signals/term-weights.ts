import type { Corpus } from '../index/corpus.ts';
import { ENTRY } from '../index/document.ts';
import type { Query } from '../query.ts';
import { add, HashSlots, rarityOf } from './scores.ts';

/** The weight of each query term, from its use in the corpus. Each array is by slot. */
export class TermWeights extends HashSlots {
  /** Rarity, times how often the term occurs in that part of the issue. */
  readonly title: Float32Array;
  readonly prose: Float32Array;
  readonly all: Float32Array;
  /** The three together, with the title counting most. */
  readonly mixed: Float32Array;
  /** `mixed`, raised for a term that files repeat when they have it at all. */
  readonly repeated: Float32Array;
  /** `mixed`, raised for a term that things are named after. */
  readonly topical: Float32Array;

  constructor({ files }: Corpus, { terms }: Query) {
    super(terms.keys());
    const perTerm = (): Float32Array => new Float32Array(terms.size);
    const [holders, sourceHolders, uses, inNames] = [perTerm(), perTerm(), perTerm(), perTerm()];
    const lastHolder = new Int32Array(terms.size).fill(-1);

    for (const [index, { kind, document, nameTerms }] of files.entries()) {
      const isSource = kind === 'source';
      const entries = document.terms;
      for (let at = 0; at < entries.length; at++) {
        const slot = this.slotOf((entries[at] as number) >>> ENTRY.shift);
        if (slot < 0) continue;
        if (isSource) add(uses, slot, (entries[at] as number) & ENTRY.count);
        if (lastHolder[slot] === index) continue;
        lastHolder[slot] = index;
        add(holders, slot, 1);
        if (isSource) add(sourceHolders, slot, 1);
      }

      for (const slot of nameTerms.map((hash) => this.slotOf(hash)).filter((own) => own >= 0)) {
        if (lastHolder[slot] !== index) add(holders, slot, 1);
        if (isSource) add(inNames, slot, 3);
      }
      for (const entry of isSource ? document.symbols : []) {
        const slot = this.slotOf(entry >>> ENTRY.shift);
        if (slot >= 0) add(inNames, slot, 1);
      }
    }

    const listed = [...terms.values()];
    const weighed = (field: 'title' | 'prose' | 'all'): Float32Array =>
      holders.map((count, slot) => {
        const said = listed[slot]?.counts[field] ?? 0;
        return said > 0 ? rarityOf(count, files.length) * (1 + Math.log(said)) : 0;
      });
    this.title = weighed('title');
    this.prose = weighed('prose');
    this.all = weighed('all');
    this.mixed = this.all.map(
      (all, slot) => 1.5 * (this.title[slot] as number) + (this.prose[slot] as number) + 0.5 * all,
    );
    this.repeated = this.mixed.map(
      (weight, slot) => weight * Math.log(1 + (uses[slot] as number) / (sourceHolders[slot] || 1)),
    );
    this.topical = this.mixed.map(
      (weight, slot) =>
        weight * Math.sqrt(((inNames[slot] as number) + 0.05) / ((sourceHolders[slot] as number) + 1)),
    );
  }
}
