import { findSecrets, type Secret } from '../secrets.ts';
import { type ChangedText, type Line, type Side, sideOf } from './lines.ts';
import type { Sighting, Wording } from './sighting.ts';

const SECRET: Wording = {
  kind: 'secret',
  one: 'This line holds what looks like {names}.',
  many: '{count} lines hold what looks like {names}.',
};

function secretsOn({ hunks }: ChangedText, side: Side): (Secret & { line: Line })[] {
  return hunks.flatMap((hunk) => {
    const lines = sideOf(hunk, side);
    let [at, start] = [0, 0];
    // A private key runs over many lines, so the hunk is read as one text.
    return findSecrets(lines.map(({ whole }) => whole).join('\n')).map((secret) => {
      while (start + (lines[at] as Line).whole.length < secret.index)
        start += (lines[at++] as Line).whole.length + 1;
      return { ...secret, line: lines[at] as Line };
    });
  });
}

/** `values` also has those that the change removes or has as context, which its author may quote too. */
export function findSecretsIn(files: ChangedText[]): { sightings: Sighting[]; values: string[] } {
  const old = new Set(files.flatMap((file) => secretsOn(file, 'old')).map(({ value }) => value));
  const added = files.flatMap((file) =>
    secretsOn(file, 'new')
      .filter(({ value }) => !old.has(value))
      .map((secret) => ({ ...secret, path: file.path })),
  );
  return {
    sightings: added
      .filter(({ line }, at) => line.mark === '+' && line !== added[at - 1]?.line)
      .map(({ label, path, line }) => ({ wording: SECRET, path, line, name: label })),
    values: [...new Set([...old, ...added.map(({ value }) => value)])],
  };
}
