import { HIDDEN_CHARACTERS } from '../../contracts/wording.ts';

/** The last two parts of a URL or a path, which is how people speak of a repository. */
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
