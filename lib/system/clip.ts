import { count } from '../../contracts/wording.ts';

/** Cuts the middle out of a long text and marks the cut. `headShare` is how much of the start to keep. */
export function clip(text: string, maximum: number, headShare = 0.7): string {
  if (text.length <= maximum) return text;

  const room = Math.max(0, Math.floor(maximum) - 40);
  const head = text.slice(0, Math.floor(room * headShare)).replace(/[\ud800-\udbff]$/, '');
  const tail = text.slice(text.length - Math.floor(room * (1 - headShare))).replace(/^[\udc00-\udfff]/, '');
  return `${head}\n[… ${count(text.length - head.length - tail.length, 'character')} cut …]\n${tail}`;
}
