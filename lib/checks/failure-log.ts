import type { Finding } from '../../contracts/content.ts';
import { clip } from '../system/clip.ts';
import { shortNameOf } from './result.ts';

const MOST_TESTS = 5;
const MOST_MENTIONS = 4;
const SHORTEST_NAME = 4;
const END_SHARE = 0.15;
const LOOKS_LIKE_FAILURE = /assert|error|expect|panic|traceback|exception/i;

/** A test is also named in lists of results. Its report is the mention that most indented lines follow. */
function reportOf(log: string, test: string, size: number): [start: number, end: number] | undefined {
  const name = shortNameOf(test);
  if (name.length < SHORTEST_NAME) return undefined;

  const parts: { start: number; indented: number }[] = [];
  for (
    let at = log.indexOf(name);
    at >= 0 && parts.length < MOST_MENTIONS;
    at = log.indexOf(name, at + size)
  ) {
    const start = log.lastIndexOf('\n', at) + 1;
    const lines = log.slice(start, start + size).split('\n');
    const isReport = lines.some((line) => LOOKS_LIKE_FAILURE.test(line));
    if (isReport) parts.push({ start, indented: lines.filter((line) => /^(\s|E |>)/.test(line)).length });
  }
  const [best] = parts.toSorted((a, b) => b.indented - a.indented);
  return best?.indented ? [best.start, best.start + size] : undefined;
}

/** Fits a check's log into some room. A long one is mostly passes and old failures, so the new ones come first. */
export function excerptOfLog(output: string, findings: Finding[], room: number): string {
  if (output.length <= room) return output;
  // Runners pad their lines to the width of a terminal.
  const log = output.replace(/([ =_-])\1{20,}/g, (run) => run.slice(0, 20));
  if (log.length <= room) return log;

  const tests = findings.flatMap(({ test }) => test ?? []).slice(0, MOST_TESTS);
  const size = Math.floor((room * (1 - END_SHARE)) / tests.length) - 10;
  const reports = size > 0 ? tests.map((test) => reportOf(log, test, size)).filter((span) => !!span) : [];
  if (reports.length === 0) return clip(log, room, 0.3);

  let shownTo = 0;
  return [...reports, [log.length - room * END_SHARE, log.length]]
    .toSorted(([a = 0], [b = 0]) => a - b)
    .map(([start = 0, end = 0]) => {
      const part = log.slice(Math.max(start, shownTo), Math.max(end, shownTo)).toWellFormed();
      const gap = start > shownTo ? '\n[…]\n' : '';
      shownTo = Math.max(shownTo, end);
      return gap + part;
    })
    .join('');
}
