import { parsePatch } from 'diff';
import type { ChosenFile, CitedLines, Plan } from '../../contracts/content.ts';
import { stepsByFile } from '../../lib/edit/plan-steps.ts';
import type { Snapshot } from '../../lib/git/snapshot.ts';
import type { FileView } from '../../lib/prompts/file-views.ts';
import { isGenerated, isLockfile } from '../../lib/prompts/generated.ts';
import { type Brief, feedbackText, issueQuery } from '../../lib/prompts/sections.ts';
import { type Place, spansByPath } from '../../lib/prompts/show.ts';
import { textsForPrompt } from '../common/brief.ts';

const MOST_PLACES_IN_FAILURES = 8;

export interface CodeSubject {
  brief: Brief;
  plan: Plan;
  chosen: ChosenFile[];
  hasTools: boolean;
  /** The lines that the investigation cited or looked at. */
  known: CitedLines[];
  /** The patch that the files already contain. */
  applied: string;
  failures: string;
  requests: Place[];
}

/** Chooses the files that the coding step sees, and the places in them that it must see. */
export async function chooseViews(snapshot: Snapshot, subject: CodeSubject): Promise<FileView[]> {
  const { brief, plan, chosen, hasTools, known, applied, failures, requests } = subject;
  const planned = stepsByFile(plan.steps);
  const commented = brief.feedback
    .flatMap(({ comments, isNew }) => (isNew ? comments : []))
    .map(({ path, line }) => around(path, line ?? undefined));
  const edited = placesInPatch(applied);
  const places = [...requests, ...commented, ...placesInFailures(failures, snapshot), ...edited];

  const toChange = new Set([
    // An agent finds the files of a pattern itself.
    ...(hasTools ? plan.steps.filter(({ files }) => !files) : planned).map(({ path, to }) => to ?? path),
    ...[...edited, ...commented].map(({ path }) => path),
  ]);
  const paths = [
    ...new Set([...toChange, ...[...places, ...(hasTools ? [] : chosen)].map(({ path }) => path)]),
  ].filter((path) => snapshot.entries.has(path));
  const texts = await textsForPrompt(snapshot, paths);
  const spans = spansByPath([
    ...places,
    ...known.map(({ path, line, endLine = line }) => ({ path, span: { start: line - 1, end: endLine - 1 } })),
  ]);
  const query = issueQuery(brief.issue, plan.summary);
  const feedback = feedbackText(brief);

  // With no tools, a file that is not shown cannot be edited.
  const isWanted = (path: string): boolean =>
    !isGenerated(path, texts.get(path)) ||
    requests.some((place) => place.path === path) ||
    (!hasTools && !isLockfile(path) && planned.some((step) => (step.to ?? step.path) === path));

  return paths.filter(isWanted).map((path) => {
    const steps = planned.filter((step) => (step.to ?? step.path) === path).map(({ change }) => change);
    const symbols = chosen.find((file) => file.path === path)?.symbols ?? [];
    const names = [...(steps.length > 0 ? steps : [plan.summary]), ...symbols, feedback].join('\n');
    const focus = { query, names, pinned: spans.get(path) ?? [] };
    return { path, text: texts.get(path), isContext: !toChange.has(path), focus };
  });
}

function around(path: string, line: number | undefined): Place {
  return { path, span: line === undefined ? undefined : { start: line - 4, end: line + 2 } };
}

function placesInPatch(patch: string): Place[] {
  return (patch ? parsePatch(patch) : []).flatMap(({ newFileName = '', hunks }) => {
    const path = newFileName.replace(/^b\//, '');
    return hunks.map(({ newStart, newLines }) => ({
      path,
      span: { start: newStart - 1, end: newStart + newLines - 2 },
    }));
  });
}

/** Finds `path:12`, `path(12,3)` and `"path", line 12`. */
function placesInFailures(failures: string, snapshot: Snapshot): Place[] {
  return [...failures.matchAll(/(?<![\w./-])(?:\.\/)?([\w./-]{1,300})(?::|\(|", line )(\d+)/g)]
    .filter(([, path = '']) => snapshot.entries.has(path))
    .slice(0, MOST_PLACES_IN_FAILURES)
    .map(([, path = '', line]) => around(path, Number(line)));
}
