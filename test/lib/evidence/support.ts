import { patchOf } from '../../../bench/flags/fault.ts';
import { findFlags } from '../../../lib/evidence/flags/index.ts';

/** Put together here, so that nothing like a secret stands in the source. */
export const PASSWORD = ['k9_Zr', '4*qT', '7wLm2'].join('');
export const GITHUB_TOKEN = ['ghp', 'a1B2c3'.repeat(6)].join('_');

/** Each file is written as its whole diff: every line starts with +, - or a space. */
export function patchFrom(files) {
  const patches = Object.entries(files).map(([path, diff]) => {
    const [before, after] = ['+', '-'].map((other) => sideFrom(diff, other));
    return patchOf({ path, before, after });
  });
  return Buffer.from(patches.join(''));
}

export function sideFrom(diff, without) {
  const lines = diff.split('\n').filter((line) => line[0] !== without);
  return lines.length > 0 ? lines.map((line) => `${line.slice(1)}\n`).join('') : null;
}

export function flagsOf(files, context) {
  return findFlags(patchFrom(files), context).map(({ kind, line, text }) => `${kind} ${line}: ${text}`);
}
