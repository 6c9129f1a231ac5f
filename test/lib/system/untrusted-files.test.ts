import { execFileSync } from 'node:child_process';
import { realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readUntrusted } from '../../../lib/system/untrusted-files.ts';
import { scratchFolder } from '../../support/files.ts';

test('only a regular file that is reached through no link is read', async () => {
  const folder = realpathSync(scratchFolder({ 'real/file': 'content' }));
  symlinkSync('real', join(folder, 'linked'));
  symlinkSync('real/file', join(folder, 'link'));
  execFileSync('mkfifo', [join(folder, 'pipe')]);

  expect(await readUntrusted(join(folder, 'real/file'), 4)).toEqual({
    bytes: Buffer.from('cont'),
    size: 7,
    isExecutable: false,
  });
  for (const path of ['linked/file', 'link', 'pipe', 'real', 'missing'])
    expect(await readUntrusted(join(folder, path), 100), path).toBeUndefined();
});
