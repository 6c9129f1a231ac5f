import { kindOf, nameOf, subjectOf } from '../../search/kinds.ts';
import { type ChangedText, isComment, isFixtureOrVendored, type Line, quotedLines, sideOf } from './lines.ts';
import type { Sighting, Wording } from './sighting.ts';
import { mayHoldTests, type TestCase } from './test-cases.ts';
import type { TestHunk } from './test-changes.ts';

const DELETED: Wording = {
  kind: 'test-deleted',
  one: 'The test {names} is deleted.',
  many: '{count} tests are deleted: {names}.',
};
const DELETED_WITH_FILE: Wording = {
  kind: 'test-deleted',
  one: 'This file is deleted, with the test {names}.',
  many: 'This file is deleted, with {count} tests: {names}.',
};
const FILE_DELETED: Wording = { kind: 'test-deleted', one: 'This test file is deleted.' };
const COMMENTED_OUT: Wording = {
  kind: 'test-skipped',
  one: 'The test {names} is commented out.',
  many: '{count} tests are commented out: {names}.',
};
const UNMARKED: Wording = {
  kind: 'test-skipped',
  one: '{names} is no longer named or marked as a test.',
  many: '{count} functions are no longer named or marked as tests: {names}.',
};
const FILE_RENAMED: Wording = {
  kind: 'test-skipped',
  one: 'This was the test file {names}, and its new name is not that of a test.',
};

function isNamedAsTest(path: string): boolean {
  return kindOf(path) === 'test' && subjectOf(path) !== nameOf(path) && !isFixtureOrVendored(path);
}

function findLost({ file, lines, after, lost }: TestHunk): Sighting[] {
  if (lost.length === 0) return [];
  const quoted = quotedLines(sideOf(lines, 'new'));
  const commented = new Set(
    lines
      .filter((line) => line.mark === '+' && (isComment(line) || quoted.has(line)))
      .map(({ text }) => text.replace(/^[/#*\s]+/, '')),
  );
  const headers = new Set(after.map(({ header }) => header));
  const takenOver = new Map<Line, Line>();
  let added: Line | undefined;
  for (const line of lines) {
    if (line.mark === '+') added ??= line;
    else if (line.mark === ' ' && added && /\w/.test(line.text)) {
      if (!headers.has(added)) takenOver.set(line, added);
      added = undefined;
    }
  }
  const fateOf = ({ name, start, header, body }: TestCase): Wording => {
    if (file.action === 'delete') return DELETED_WITH_FILE;
    if (commented.has(start.text) || commented.has(header.text)) return COMMENTED_OUT;
    const first = body.find(({ text }) => /\w/.test(text));
    // Its body stays, under a line that has much the same name and is no test.
    const isRenamed = first && takenOver.get(first)?.text.includes(name.replace(/^test/i, ''));
    return header.mark === ' ' || isRenamed ? UNMARKED : DELETED;
  };
  return lost
    .filter(({ start, header }) => start.mark === '-' || header.mark === '-')
    .map((test) => ({ wording: fateOf(test), path: file.path, line: test.start, name: `"${test.name}"` }));
}

export function findDeletedTests(files: ChangedText[], hunks: TestHunk[]): Sighting[] {
  const withKnownTests = new Set(hunks.filter(({ before }) => before.length > 0).map(({ file }) => file));
  const wholeFiles = files.flatMap((file): Sighting | [] => {
    const { path, from, action } = file;
    if (action === 'delete' && isNamedAsTest(path) && !withKnownTests.has(file))
      return { wording: FILE_DELETED, path };
    // A test that keeps its folder and loses its prefix or its extension is no longer collected.
    const isHidden = from && isNamedAsTest(from) && mayHoldTests(file) && !isNamedAsTest(path);
    return isHidden ? { wording: FILE_RENAMED, path, name: from } : [];
  });
  return [...hunks.flatMap(findLost), ...wholeFiles];
}
