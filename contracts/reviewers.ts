export const SEVERAL_NAMES = 'is not one name. Put a comma between names';

/** Only an account in a tracker, such as `jdoe (github)`, has a space in it. */
export function isSeveralNames(name: string): boolean {
  return /[\s,;]/.test(name.replace(/ \([\w-]+\)$/, '').replace(/^.* \[(.*)\]$/, '$1'));
}

/** From a list that a person has typed. */
export function splitReviewers(text: string): string[] {
  return text.split(',').flatMap((name) => name.trim() || []);
}
