import { codeBlock } from '../../contracts/markdown.ts';
import { clip } from '../system/clip.ts';
import type { Match } from './match.ts';

const SHOWN_CHARACTERS = 2_500;
const CONTEXT_LINES = 2;

function quote(lines: string[]): string {
  return codeBlock(clip(lines.join('\n'), SHOWN_CHARACTERS));
}

export function explainAmbiguity(search: string[], matches: Match[], file: string[]): string {
  const places = matches.slice(0, 4).map(({ start }) => {
    const from = Math.max(0, start - CONTEXT_LINES - 1);
    return `Around line ${start + 1}:\n${quote(file.slice(from, start + Math.min(search.length, 3) + CONTEXT_LINES))}`;
  });
  const lineNumbers = matches.map(({ start }) => start + 1).join(', ');
  return [
    `the SEARCH text appears in more than one place (lines ${lineNumbers}). Add lines around it until it is unique.`,
    quote(search),
    ...places,
  ].join('\n');
}

export function explainMiss(search: string[], file: string[]): string {
  const miss = `the SEARCH text is not in the file.\n${quote(search)}`;
  const nearest = findNearest(search, file);
  if (nearest === undefined) return `${miss}\nNo line of the file resembles it.`;

  const from = Math.max(0, nearest - CONTEXT_LINES);
  const lines = file.slice(from, nearest + search.length + CONTEXT_LINES);
  return `${miss}\nThe nearest real lines are ${from + 1}-${from + lines.length}:\n${quote(lines)}`;
}

/** The window that shares the most words with the SEARCH text. It is only ever shown, never edited. */
function findNearest(search: string[], file: string[]): number | undefined {
  const wordsOf = (line: string): string[] => line.match(/[\p{L}\p{N}_]+/gu) ?? [];
  const wantedWords = new Set(search.flatMap(wordsOf));
  const wantedLines = new Set(search.map((line) => line.trim()));
  const scores = file.map((line) => {
    const words = [...new Set(wordsOf(line))];
    const shared = words.filter((word) => wantedWords.has(word)).length;
    return (shared * shared) / (words.length || 1) + (wantedLines.has(line.trim()) ? shared : 0);
  });

  let best: { start: number; score: number } | undefined;
  let score = 0;
  for (const [index, lineScore] of scores.entries()) {
    score += lineScore - (scores[index - search.length] ?? 0);
    if (score > (best?.score ?? 0) + 1e-9) best = { start: Math.max(0, index - search.length + 1), score };
  }
  return best?.start;
}
