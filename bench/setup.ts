import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadSettings } from '../lib/config/settings.ts';
import { findEnvironment } from '../lib/environment/environment.ts';
import { withWorkspace } from '../lib/environment/workspace.ts';
import { Mirror } from '../lib/git/mirror.ts';
import { Snapshot } from '../lib/git/snapshot.ts';
import { shellWord } from '../lib/system/shell.ts';
import { makeRepository } from './load/service.ts';
import { compared, median, timed } from './load/timing.ts';

const [PACKAGES, FILES_EACH, FILE_BYTES] = [3_000, 10, 10_000];
const ROUNDS = 7;

const INSTALL = `for (let p = 0; p < ${PACKAGES}; p++) {
  fs.mkdirSync('node_modules/' + p + '/lib', { recursive: true });
  for (let f = 0; f < ${FILES_EACH}; f++)
    fs.writeFileSync('node_modules/' + p + '/lib/' + f + '.js', crypto.randomBytes(${FILE_BYTES}));
}`;
const USE = `cat node_modules/${PACKAGES - 1}/lib/0.js > node_modules/written`;

/** Times all that a check pays for its workspace, from the look at the cache to the removal. */
export async function measureSetup(): Promise<object> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'hula-bench-')));
  try {
    const repo = join(home, 'repo');
    await makeRepository(repo, `setup: ${JSON.stringify(`node -e ${shellWord(INSTALL)}`)}`);
    const usual = loadSettings({ PATH: process.env.PATH, HULA_HOME: home, HULA_SANDBOX: 'bubblewrap' }, home);
    const mirror = new Mirror(repo, usual);
    const base = await Snapshot.of(mirror, (await mirror.resolveBase(null)).commit);
    const environment = await findEnvironment(usual, repo, base);

    const use = (overlays: boolean): Promise<void> => {
      const settings = {
        ...usual,
        config: { ...usual.config, checks: { ...usual.config.checks, overlays } },
      };
      const context = { settings, mirror, base, environment, owner: 'bench' };
      return withWorkspace(context, base.treeish, async (workspace, failure) => {
        if (failure) throw failure;
        if (overlays && !workspace.sandbox.layers?.length)
          throw new Error('Overlays do not work on this machine.');
        const { exitCode, output } = await workspace.run(USE);
        if (exitCode !== 0) throw new Error(`The set-up is not whole: ${output}`);
      });
    };

    await use(true);
    const [copied, overlaid]: [number[], number[]] = [[], []];
    // In turn, so that both meet the same machine.
    for (let round = 0; round < ROUNDS; round++) {
      copied.push(await timed(() => use(false)));
      overlaid.push(await timed(() => use(true)));
    }
    return {
      'a 300 MB set-up by copy, against by overlay (ms)': compared(
        median(copied),
        median(overlaid),
        '10 or more',
      ),
    };
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
