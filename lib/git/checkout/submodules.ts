import { LRUCache } from 'lru-cache';
import { BlockingError, InputError } from '../../system/errors.ts';
import { StorageError } from '../../system/storage-errors.ts';
import { MirrorRebuilt } from '../damage.ts';
import { Mirror } from '../mirror.ts';
import { gitText, unlessRefused } from '../run.ts';
import { MODE, Snapshot, type TreeEntry } from '../snapshot.ts';
import { submoduleAddress } from './submodule-address.ts';

export const GITMODULES = '.gitmodules';
export const NEW_SUBMODULE =
  "It is not in the base's .gitmodules, and a change cannot choose what is fetched.";
/** A fetch that failed is not tried again for this many times as long as it took, or each command would wait for it. */
const PAUSE_FACTOR = 10;
const LONGEST_PAUSE_MS = 10 * 60_000;

export interface Submodule {
  path: string;
  commit: string;
  mirror: Mirror;
  /** The commit that the base names, whose `.gitmodules` gives the addresses of nested submodules. */
  base: Snapshot;
}

export interface MissingSubmodule {
  path: string;
  cause: string;
}

type Declaration = { path?: string; url?: string; update?: string };

const failures = new LRUCache<string, BlockingError>({ max: 1_000, ttl: LONGEST_PAUSE_MS });

/** Fetches the submodules that a tree names, from the addresses that its base gives. */
export async function fetchSubmodules(
  mirror: Mirror,
  base: Snapshot,
  tree: string,
): Promise<{ fetched: Submodule[]; missing: MissingSubmodule[] }> {
  const fetched: Submodule[] = [];
  const missing: MissingSubmodule[] = [];
  if (!base.entries.has(GITMODULES)) return { fetched, missing };

  const declarations = await readDeclarations(mirror, base);
  for (const link of (await Snapshot.of(mirror, tree)).entries.values()) {
    if (link.mode !== MODE.submodule) continue;
    try {
      if (!declarations) throw new InputError(`The base's ${GITMODULES} cannot be parsed.`);
      const { url, update } = declarations.find(({ path }) => path?.replace(/\/$/, '') === link.path) ?? {};
      const inBase = base.entries.get(link.path);
      if (inBase?.mode !== MODE.submodule) throw new InputError(NEW_SUBMODULE);
      // git leaves these empty too.
      if (url && update !== 'none') fetched.push(await fetchSubmodule(mirror, url, link, inBase));
    } catch (error) {
      const isOurs = error instanceof StorageError || error instanceof MirrorRebuilt;
      if (isOurs || !(error instanceof BlockingError || error instanceof InputError)) throw error;
      missing.push({ path: link.path, cause: error.message });
    }
  }
  return { fetched, missing };
}

async function fetchSubmodule(
  { settings, repo, signal }: Mirror,
  url: string,
  { path, oid }: TreeEntry,
  inBase: TreeEntry,
): Promise<Submodule> {
  const mirror = new Mirror(await submoduleAddress(settings, repo, url), settings, signal);
  const key = `${mirror.path} ${oid}`;
  const failure = failures.get(key);
  if (failure) throw failure;

  const start = Date.now();
  try {
    for (const commit of new Set([oid, inBase.oid])) await mirror.ensureCommit(commit);
  } catch (error) {
    const ttl = Math.min((Date.now() - start + 1) * PAUSE_FACTOR, LONGEST_PAUSE_MS);
    if (error instanceof BlockingError) failures.set(key, error, { ttl });
    throw error;
  }
  return { path, commit: oid, mirror, base: await Snapshot.of(mirror, inBase.oid) };
}

/** Gives nothing for a file that git cannot parse. */
async function readDeclarations(
  { path, signal }: Mirror,
  base: Snapshot,
): Promise<Declaration[] | undefined> {
  const input = `${(await base.readText(GITMODULES)) ?? ''}\n`;
  const listing = await unlessRefused(
    gitText(['config', '--file', '-', '--no-includes', '-z', '--list'], { cwd: path, input, signal }),
  );
  if (listing === undefined) return undefined;

  const byName = new Map<string, Declaration>();
  for (const row of listing.split('\0')) {
    const [, name, key, value] = /^submodule\.(.+)\.(path|url|update)\n(.*)$/.exec(row) ?? [];
    if (name && key) byName.set(name, { ...byName.get(name), [key]: value });
  }
  return [...byName.values()];
}
