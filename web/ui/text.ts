import { HIDDEN_CHARACTERS } from '../../contracts/wording.ts';

/** A short display name: the last two segments of a URL, or the last segment of a path. */
export function repoName(repo: string): string {
  const parts = repo.replace(/(\/?\.git)?\/*$/, '').split(/[/:\\]/);
  return parts.slice(repo.startsWith('/') ? -1 : -2).join('/');
}

export function withVisibleControls(text: string): string {
  return text.replace(HIDDEN_CHARACTERS, (character) =>
    character === '\r' ? '␍' : `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟩`,
  );
}

export function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
