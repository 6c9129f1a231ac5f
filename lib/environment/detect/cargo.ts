import picomatch from 'picomatch';
import { z } from 'zod';
import { isWithin } from '../../system/paths.ts';
import { shellWord } from '../../system/shell.ts';
import { type CiTesting, optionsOf, runnerWords } from './ci/testing.ts';
import { anyTable, type RepoFiles } from './files.ts';
import { type Ecosystem, type Needs, nameIn, type Package, type Project, relativeTo } from './project.ts';
import { packagesOfDependencies, packagesOfLinker } from './system-packages.ts';

const SOURCES = /\.rs$/;
const MANIFEST = /^Cargo\.toml$/;

const SETTINGS = ['.cargo/config.toml', '.cargo/config'];
/** The first Rust that reads each. */
const FEATURES = { '1.85': /^edition *= *.2024/m, '1.78': /^version = 4$/m };

const manifestSchema = z.object({
  package: z.object({ name: z.string() }).optional(),
  workspace: z.object({ members: z.array(z.string()).catch([]) }).optional(),
  dependencies: anyTable,
  'dev-dependencies': anyTable,
  'build-dependencies': anyTable,
});

function crateIn(files: RepoFiles, folder: string): Package[] {
  const manifest = files.read(folder, 'Cargo.toml', manifestSchema);
  const needs = Object.keys({
    ...manifest.dependencies,
    ...manifest['dev-dependencies'],
    ...manifest['build-dependencies'],
  });
  return manifest.package ? [{ folder, name: manifest.package.name, needs }] : [];
}

function membersOf(files: RepoFiles, root: string): string[] {
  const isMember = picomatch(
    files
      .read(root, 'Cargo.toml', manifestSchema)
      .workspace?.members.map((glob) => glob.replace(/\/+$/, ''))
      .filter(Boolean) ?? [],
  );
  return files
    .allFoldersWith(MANIFEST)
    .filter((folder) => folder !== root && isWithin(folder, root) && isMember(relativeTo(root, folder)));
}

function needsOf(files: RepoFiles, root: string, folders: string[]): Needs {
  const manifests = folders.map((folder) => files.text(folder, 'Cargo.toml')).join('\n');
  const all = `${manifests}\n${files.text(root, 'Cargo.lock')}`;
  const oldest = [
    ...[...manifests.matchAll(/^rust-version *= *["']([\d.]+)/gm)].map(([, version]) => version),
    ...Object.entries(FEATURES).flatMap(([version, sign]) => (sign.test(all) ? version : [])),
  ];
  const crates = [...all.matchAll(/^(?:name = ")?([\w-]+)/gm)].map(([, name = '']) => name);
  return {
    runtimes: { rust: oldest.map((version) => `>=${version}`) },
    packages: [
      ...packagesOfLinker(files.text(root, ...SETTINGS) + files.text('.', ...SETTINGS)),
      ...packagesOfDependencies('cargo', crates),
    ],
    dependencies: manifests,
  };
}

function projectAt(files: RepoFiles, root: string): Project {
  const members = membersOf(files, root);
  // Features belong to one crate, so those that CI names cannot be given to each member.
  const featuresIn = (ci: CiTesting): string =>
    optionsOf(runnerWords(ci, root), members.length > 0 ? /^$/ : /^(--features|-F)$/, /^--all-features$/)
      .map((option) => ` ${option}`)
      .join('');
  return {
    folder: root,
    packages: [root, ...members].flatMap((folder) => crateIn(files, folder)),
    needs: () => needsOf(files, root, [root, ...members]),
    commandsFor: (affected, ci) => ({
      setup: [
        { run: 'cargo fetch', folder: root },
        {
          run: `cargo test --workspace --no-run --message-format short${featuresIn(ci)}`,
          folder: root,
          isBuild: true,
        },
      ],
      lockers: [{ run: 'cargo fetch', folder: root }],
      lockCheck: files.exists(root, 'Cargo.lock') ? { run: 'cargo fetch --locked' } : undefined,
      fixers: [{ run: 'cargo fmt --all', folder: root, files: SOURCES }],
      checks: affected.flatMap(({ name, folder }) => {
        const crate = members.length > 0 ? ` -p ${shellWord(name)}` : '';
        return [
          { tool: 'cargo fmt', flags: '--check -- -l' },
          { tool: 'cargo clippy', flags: '--all-targets --message-format short' },
          { tool: 'cargo test', flags: `--no-fail-fast --message-format short${featuresIn(ci)}` },
        ].map(({ tool, flags }) => ({
          name: nameIn(tool, folder),
          run: `${tool}${crate} ${flags}`,
          folder: root,
          isTest: tool === 'cargo test',
        }));
      }),
    }),
  };
}

export const cargo: Ecosystem = {
  name: 'cargo',
  manifests: /(^|\/)(Cargo\.(toml|lock)|\.cargo\/config(\.toml)?)$/,
  runner: /^cargo (\+\S+ )?(test|nextest run|llvm-cov|tarpaulin)\b/,
  sources: SOURCES,
  findProjects(files) {
    const folders = files.foldersWith(MANIFEST);
    const members = new Set(folders.flatMap((folder) => membersOf(files, folder)));
    return folders.filter((folder) => !members.has(folder)).map((folder) => projectAt(files, folder));
  },
};
