import { Mirror } from '../../../lib/git/mirror.ts';
import { commitTree, writeTree } from '../../../lib/git/trees.ts';
import { testSettings, writeFiles } from '../../support/files.ts';

export const FILES = { 'a.txt': 'one\ntwo\nthree\n' };
export const file = (content) => ({ mode: '100644', bytes: Buffer.from(content) });
export const blockedBy = (code) => ({ blocked: { code } });

export async function prepare(address, settings = testSettings()) {
  const mirror = new Mirror(address, settings);
  const { commit: base, branch } = await mirror.resolveBase(null);
  const tree = await writeTree(mirror, base, new Map([['a.txt', file('changed\n')]]));
  const author = { name: 'HULA', email: 'hula@localhost' };
  const commit = await commitTree(mirror, { tree, parents: [base], message: 'Change', author, time: 1e12 });
  return { mirror, base, tree, commit, outgoing: { commit, parents: [base], target: branch } };
}

export function addHook(folder, name, script) {
  writeFiles(folder, { [name]: `#!/bin/sh\n${script}\n` }, 0o755);
}
