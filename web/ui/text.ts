import type { TaskSummary } from '../../contracts/task.ts';
import { HIDDEN_CHARACTERS } from '../../contracts/wording.ts';

export function withVisibleControls(text: string): string {
  return text.replace(HIDDEN_CHARACTERS, (character) =>
    character === '\r' ? '␍' : `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟩`,
  );
}

export function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

export function describeReviewers({ reviewers, unableReviewers }: TaskSummary): string {
  return reviewers
    .map((name) => (unableReviewers.includes(name) ? `${name} (cannot decide)` : name))
    .join(', ');
}
