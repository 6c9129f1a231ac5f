import { execFileSync } from 'node:child_process';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sha256 } from '../../lib/system/hash.ts';
import { listen } from '../../lib/system/ports.ts';
import { findTemporalCli, obtainTemporalCli } from '../../worker/temporal-cli.ts';
import { programFolder, scratchFolder, testSettings } from '../support/files.ts';

const archive = execFileSync('tar', [
  '-czf',
  '-',
  '-C',
  programFolder({ temporal: 'echo downloaded' }),
  'temporal',
]);
const server = createServer((request, response) =>
  request.url === '/archive' ? response.end(archive) : response.writeHead(503).end(),
);
let origin;

beforeAll(async () => {
  origin = `http://127.0.0.1:${await listen(server, 0, '127.0.0.1')}`;
});
afterAll(() => server.close());

async function obtain(settings, path = '/down', checksum = sha256(archive)) {
  const lines = [];
  const cli = await obtainTemporalCli(settings, (line) => lines.push(line), { url: origin + path, checksum });
  return { says: `${execFileSync(cli)}`.trim(), lines };
}

test('the setting comes before PATH', async () => {
  const PATH = programFolder({ temporal: 'echo on path' });
  const HULA_TEMPORAL_CLI = join(programFolder({ mine: 'echo configured' }), 'mine');
  expect((await obtain(testSettings({ PATH, HULA_TEMPORAL_CLI }))).says).toBe('configured');
  expect((await obtain(testSettings({ PATH }))).says).toBe('on path');
  await expect(obtain(testSettings({ HULA_TEMPORAL_CLI: '/nope' }))).rejects.toThrow(
    'HULA_TEMPORAL_CLI: /nope',
  );
});

test('conda-forge comes before the download, and an earlier install before both', async () => {
  const built = programFolder({ temporal: 'echo from conda' });
  const settings = testSettings({
    PATH: programFolder({ mamba: `mkdir -p "$4/bin" && cp ${built}/temporal "$4/bin"` }),
  });
  expect(await obtain(settings, '/archive')).toEqual({
    says: 'from conda',
    lines: [expect.stringContaining('conda-forge')],
  });
  expect(await obtain(settings)).toEqual({ says: 'from conda', lines: [] });
});

test('the download is the last resort', async () => {
  const settings = testSettings({ PATH: programFolder({ conda: 'exit 1' }) });
  expect((await obtain(settings, '/archive')).says).toBe('downloaded');
});

test('a download with another checksum is not installed', async () => {
  const settings = testSettings({ PATH: scratchFolder() });
  await expect(obtain(settings, '/archive', sha256('other'))).rejects.toThrow(
    'does not have the expected SHA-256',
  );
  expect(findTemporalCli(settings)).toBeUndefined();
});

test('a failure names every source tried', async () => {
  await expect(obtain(testSettings({ PATH: scratchFolder() }))).rejects.toThrow(
    /HULA_TEMPORAL_CLI.*PATH.*earlier install.*conda-forge: none of micromamba.*127\.0\.0\.1:\d+: it answered 503/s,
  );
});
