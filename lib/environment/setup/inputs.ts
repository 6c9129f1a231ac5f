import { posix } from 'node:path';
import { repoIdentity } from '../../config/repositories.ts';
import { MODE, type Snapshot } from '../../git/snapshot.ts';
import { sha256 } from '../../system/hash.ts';
import { pathMatcher } from '../../system/paths.ts';
import { findOnPath } from '../../system/programs.ts';
import { sandboxIn, type WorkspaceContext } from '../context.ts';

const LOCKFILES_AND_MANIFESTS = [
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.(npm|yarn)rc(\.yml)?|\.pnpmfile\.cjs|bun\.lockb|bunfig\.toml)$/,
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|[\w-]*(requirements|constraints)([\w-]*|\/[^/]+)\.txt)$/,
  /(^|\/)(go\.(mod|sum|work)|Cargo\.toml|rust-toolchain(\.toml)?|pom\.xml|Gemfile|composer\.json|Makefile)$/,
  /\.(lock|lockfile|gradle|gradle\.kts|versions\.toml)$|(^|\/)(gradle|\w+-wrapper)\.properties$|^patches\//,
];

export function isManifestOrLockfile(path: string): boolean {
  return LOCKFILES_AND_MANIFESTS.some((kind) => kind.test(path));
}

/** The files that decide what a set-up installs. A script that it names is one of them. */
export function setupInputsOf(
  { environment }: Pick<WorkspaceContext, 'environment'>,
  { entries }: Snapshot,
): { path: string; oid: string }[] {
  const named = environment.setup.flatMap(({ run, folder }) =>
    run.split(/[\s;&|'"=]+/).map((word) => posix.join(folder, word)),
  );
  const isListed = pathMatcher(environment.setupInputs);
  return [...entries.values()].filter(
    ({ path, mode }) =>
      mode === MODE.submodule || isManifestOrLockfile(path) || named.includes(path) || isListed(path),
  );
}

function inputsOf(context: WorkspaceContext, tree: Snapshot): string[] {
  return setupInputsOf(context, tree).map(({ path, oid }) => `${path} ${oid}`);
}

/** Equal for two trees that get the same set-up. */
export function setupKeyOf(context: WorkspaceContext, tree: Snapshot): string {
  const { settings, mirror, environment, base, owner } = context;
  const { setup, runtimes, packages, services, releaseCutoff } = environment;
  const [inputs, baseInputs] = [inputsOf(context, tree).join(), inputsOf(context, base).join()];
  const { mode, image, env } = sandboxIn(context, '');
  const { PATH } = settings.inherited;
  const worker = [
    mode,
    image,
    env,
    settings.config.network,
    PATH,
    findOnPath('micromamba', PATH),
    process.version,
  ];
  // With no lockfile to go by, a set-up holds for one commit.
  const version = inputs === baseInputs ? inputs || base.treeish : [inputs, owner];
  const parts = [
    repoIdentity(mirror.repo),
    setup,
    runtimes,
    packages,
    services,
    releaseCutoff,
    worker,
    version,
  ];
  return sha256(JSON.stringify(parts)).slice(0, 24);
}
