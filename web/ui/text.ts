import type { TaskSummary } from '../../contracts/task.ts';
import { HIDDEN_CHARACTERS } from '../../contracts/wording.ts';

/** Shows characters that hide or reorder text by their codes. */
export function withVisibleControls(text: string): string {
  return text.replace(HIDDEN_CHARACTERS, (character) =>
    character === '\r' ? '␍' : `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟩`,
  );
}

/** The same for a text of several lines, in which CRLF is an ordinary line end. */
export function visibleLines(text: string): string {
  return withVisibleControls(text.replaceAll('\r\n', '\n'));
}

export function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

export function describeReviewers({ reviewers, unableReviewers }: TaskSummary): string {
  return reviewers
    .map((name) => (unableReviewers.includes(name) ? `${name} (cannot decide)` : name))
    .join(', ');
}
