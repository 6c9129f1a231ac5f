import picomatch from 'picomatch';
import { z } from 'zod';
import { isWithin } from '../../system/paths.ts';
import { shellWord } from '../../system/shell.ts';
import { type Ecosystem, nameIn, type Package, type Project, type RepoFiles, relativeTo } from './project.ts';

const SOURCES = /\.rs$/;
const MANIFEST = /^Cargo\.toml$/;

const table = z.record(z.string(), z.unknown()).catch({});
const manifestSchema = z.object({
  package: z.object({ name: z.string() }).optional(),
  workspace: z.object({ members: z.array(z.string()).catch([]) }).optional(),
  dependencies: table,
  'dev-dependencies': table,
  'build-dependencies': table,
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

function projectAt(files: RepoFiles, root: string): Project {
  const members = membersOf(files, root);
  return {
    folder: root,
    packages: [root, ...members].flatMap((folder) => crateIn(files, folder)),
    commandsFor: (affected) => ({
      setup: [
        { run: 'cargo fetch', folder: root },
        { run: 'cargo test --workspace --no-run --message-format short', folder: root, isBuild: true },
      ],
      fixers: [{ run: 'cargo fmt --all', folder: root, files: SOURCES }],
      checks: affected.flatMap(({ name, folder }) => {
        const crate = members.length > 0 ? ` -p ${shellWord(name)}` : '';
        return [
          { tool: 'cargo fmt', flags: '--check -- -l' },
          { tool: 'cargo clippy', flags: '--all-targets --message-format short' },
          { tool: 'cargo test', flags: '--no-fail-fast --message-format short' },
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
  manifests: /(^|\/)Cargo\.toml$/,
  sources: SOURCES,
  findProjects(files) {
    const folders = files.foldersWith(MANIFEST);
    const members = new Set(folders.flatMap((folder) => membersOf(files, folder)));
    return folders.filter((folder) => !members.has(folder)).map((folder) => projectAt(files, folder));
  },
};
