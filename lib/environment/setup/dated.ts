import type { Snapshot } from '../../git/snapshot.ts';
import type { Command } from '../detect/project.ts';

const PIP_INSTALL = /^pip install /;

/**
 * pip has no lockfile, so an old commit would get releases that its tests never met. This gives the end
 * of the commit's month, once that has passed. A whole month lets its commits share one set-up.
 */
export async function releaseCutoff(base: Snapshot, setup: Command[]): Promise<string | undefined> {
  if (!setup.some(({ run }) => PIP_INSTALL.test(run))) return undefined;
  const date = await base.committedAt();
  const cutoff = Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1);
  return cutoff < Date.now() ? new Date(cutoff).toISOString().replace('.000', '') : undefined;
}

/**
 * Only a recent pip knows the cutoff, and it refuses some old packages, so the project's own pip is kept.
 * That one runs if the first try fails, as it does for a later release or a mirror that gives no dates.
 */
export function withCutoff(run: string, cutoff: string | undefined): string {
  if (!cutoff || !PIP_INSTALL.test(run)) return run;
  const recentPip = '{ [ -d "$TMPDIR/pip" ] || pip install --quiet --target "$TMPDIR/pip" pip; }';
  // Releases from before the interpreter's own often fail on it. Python 3.N came out late in 2011 + N.
  const date = `python -c 'import sys; print(max("${cutoff}", "%d-01-01T00:00:00Z" % (2012 + sys.version_info[1])))'`;
  return `(${recentPip} && export PYTHONPATH="$TMPDIR/pip" PIP_UPLOADED_PRIOR_TO="$(${date})" && ${run}\n) || ${run}`;
}
