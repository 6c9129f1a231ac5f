/** The last two parts of a URL or a path, which is how people speak of a repository. */
export function repoName(repo: string): string {
  const parts = repo.replace(/(\/?\.git)?\/*$/, '').split(/[/:\\]/);
  return parts.slice(repo.startsWith('/') ? -1 : -2).join('/');
}

/** Characters that hide, or that turn the text around them about, are shown by their codes. */
export function withVisibleControls(text: string): string {
  return text.replace(/(?![\t\n\u200c\u200d])[\p{Cc}\p{Cf}\u2028\u2029]/gu, (character) =>
    character === '\r' ? '␍' : `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟩`,
  );
}

export function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
