import { wordsOf } from '../ci/shell.ts';
import { type CiTesting, optionsOf } from '../ci/testing.ts';
import type { RepoFiles } from '../files.ts';
import { manifestIn } from './manifest.ts';

const PNPM_FOR_LOCKFILE: Record<string, string> = { 5: '7', 6: '8', 9: '10' };
const LOCKFILES = {
  pnpm: /^pnpm-(lock|workspace)\.yaml$/,
  yarn: /^yarn\.lock$/,
  bun: /^bun(\.lockb?|fig\.toml)$/,
  npm: /^(package-lock|npm-shrinkwrap)\.json$/,
};

export interface Manager {
  name: keyof typeof LOCKFILES;
  /** Installs the manager itself. */
  obtain?: string;
  /** Installs the dependencies, and updates the lockfile if it has to. */
  install: string;
  /** Compares the manifests with the lockfile, if there is one. */
  verify?: string;
  /** The command prefix for running an installed program. */
  exec: string;
  /** The versions that the manager itself needs. */
  node?: string;
  bun?: string;
}

const obtain = (spec: string): string => `npm install --global --prefix ~/.local ${spec}`;

function nodeForPnpm(major: number): string | undefined {
  if (major >= 11) return '>=22.13';
  return major >= 9 ? '>=18.12' : undefined;
}

/** The manager that is declared; or else the one with a lockfile, and of several, the one that CI uses. */
function chosenIn(files: RepoFiles, root: string, ci: CiTesting): [name: string, version?: string] {
  const { packageManager, devEngines } = manifestIn(files, root);
  const { name, version = '' } = devEngines?.packageManager ?? {};
  const [, declared, pinned] =
    /^(npm|pnpm|yarn|bun)@\D{0,2}(\d[\w.-]*)?/.exec(packageManager || `${name}@${version}`) ?? [];
  if (declared) return [declared, pinned];

  const locked = Object.entries(LOCKFILES).flatMap(([one, lockfile]) =>
    files.has(root, lockfile) ? one : [],
  );
  const isUsed = (one: string): boolean => ci.earlier.some(({ run }) => wordsOf(run)[0] === one);
  const candidates = locked.length > 0 ? locked : Object.keys(LOCKFILES);
  return [candidates.find(isUsed) ?? locked[0] ?? 'npm'];
}

/** pnpm and yarn are installed in the version that the project wants, whatever the worker has. */
export function managerOf(files: RepoFiles, root: string, ci: CiTesting): Manager {
  const [name, version] = chosenIn(files, root, ci);
  const ifLocked = (lockfile: RegExp, run: string): string | undefined =>
    files.has(root, lockfile) ? run : undefined;
  const flags = (pattern: RegExp): string =>
    [
      ...new Set(
        ci.earlier.flatMap(({ run }) =>
          run.startsWith(`${name} `) ? optionsOf(wordsOf(run), /^$/, pattern) : [],
        ),
      ),
    ]
      .map((flag) => ` ${flag}`)
      .join('');

  if (name === 'pnpm') {
    const format = /^lockfileVersion: '?(\d+)/m.exec(files.text(root, 'pnpm-lock.yaml'))?.[1] ?? '';
    const wanted = version ?? PNPM_FOR_LOCKFILE[format] ?? '10';
    return {
      name,
      obtain: obtain(`pnpm@${wanted}`),
      install: 'pnpm install --no-frozen-lockfile',
      verify: ifLocked(
        /^pnpm-lock\.yaml$/,
        'pnpm install --frozen-lockfile --lockfile-only --offline --ignore-scripts',
      ),
      exec: '',
      node: nodeForPnpm(Number.parseInt(wanted, 10)),
    };
  }
  if (name === 'bun') {
    return {
      name,
      install: 'bun install',
      verify: ifLocked(/^bun\.lockb?$/, 'bun install --frozen-lockfile --dry-run --ignore-scripts'),
      exec: '',
      bun: version && `>=${version.split('.', 2).join('.')}`,
    };
  }
  if (name === 'yarn') {
    const isClassic = version ? /^1\b/.test(version) : !files.text(root, 'yarn.lock').includes('__metadata:');
    return isClassic
      ? {
          name,
          obtain: obtain(`yarn@${version ?? '1'}`),
          install: `yarn install${flags(/^--ignore-engines$/)}`,
          verify: ifLocked(LOCKFILES.yarn, 'yarn check --integrity'),
          exec: '',
        }
      : {
          name,
          obtain: obtain(`@yarnpkg/cli-dist@${version ?? '4'}`),
          install: 'yarn install --no-immutable',
          verify: ifLocked(
            LOCKFILES.yarn,
            'YARN_ENABLE_NETWORK=0 yarn install --immutable --mode=skip-build',
          ),
          exec: 'yarn run -T ',
          node: /^[23]\b/.test(version ?? '') ? undefined : '>=18.12',
        };
  }
  const lenient = flags(/^--(legacy-peer-deps|force)$/);
  return {
    name: 'npm',
    install: `npm install --no-audit --no-fund${lenient}`,
    verify: ifLocked(LOCKFILES.npm, `npm ls --package-lock-only${lenient} >/dev/null`),
    exec: '',
  };
}
