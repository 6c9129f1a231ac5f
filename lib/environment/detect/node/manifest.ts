import { z } from 'zod';
import { anyTable, type RepoFiles } from '../files.ts';

export const globs = z.array(z.string());
const manifestSchema = z.object({
  name: z.string().catch(''),
  packageManager: z.string().catch(''),
  devEngines: z
    .object({ packageManager: z.object({ name: z.string(), version: z.string().catch('') }) })
    .optional()
    .catch(undefined),
  engines: z.record(z.string(), z.string()).catch({}),
  volta: z.record(z.string(), z.string()).catch({}),
  scripts: z.record(z.string(), z.string()).catch({}),
  dependencies: anyTable,
  devDependencies: anyTable,
  peerDependencies: anyTable,
  workspaces: z.union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)]).catch([]),
});

export const manifestIn = (files: RepoFiles, folder: string) =>
  files.read(folder, 'package.json', manifestSchema);

export function rangesIn(files: RepoFiles, folder: string): Record<string, unknown> {
  const { dependencies, devDependencies, peerDependencies } = manifestIn(files, folder);
  return { ...peerDependencies, ...dependencies, ...devDependencies };
}

export const needsOf = (files: RepoFiles, folder: string): string[] => Object.keys(rangesIn(files, folder));
