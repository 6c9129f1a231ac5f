/** One word of a shell command, whatever it holds. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A path as an argument, which no program takes for an option. */
export function shellPath(path: string): string {
  return shellWord(/^[-@]/.test(path) ? `./${path}` : path);
}
