import { z } from 'zod';
import { anyTable, type RepoFiles } from '../files.ts';

const strings = z.array(z.string()).catch([]);

const pyprojectSchema = z.object({
  project: z
    .object({
      name: z.string().catch(''),
      'requires-python': z.string().catch(''),
      dependencies: strings,
      'optional-dependencies': anyTable,
    })
    .optional(),
  'build-system': z.unknown().optional(),
  'dependency-groups': anyTable,
  tool: anyTable,
});

export const pyprojectIn = (files: RepoFiles, folder: string) =>
  files.read(folder, 'pyproject.toml', pyprojectSchema);

/** A value under `[tool]`, by its dotted path. */
export function toolSetting(files: RepoFiles, folder: string, path: string): unknown {
  return path
    .split('.')
    .reduce<unknown>((value, key) => anyTable.parse(value)[key], pyprojectIn(files, folder).tool);
}

export function toolList(files: RepoFiles, folder: string, path: string): string[] {
  return strings.parse(toolSetting(files, folder, path));
}

/** The package that a requirement names, spelled as PyPI compares names. */
export function nameOf(requirement: string): string {
  return (/^[\w.-]*/.exec(requirement.trim())?.[0] ?? '').toLowerCase().replace(/[_.]/g, '-');
}
