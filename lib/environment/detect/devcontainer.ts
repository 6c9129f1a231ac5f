import { jsonrepair } from 'jsonrepair';
import { imageName } from '../../config/repo-schema.ts';
import type { RepoFiles } from './files.ts';

export const DEV_CONTAINER = /^(\.devcontainer\/([^/]+\/)?|\.)devcontainer\.json$/;

/** The image of a dev container. Its mounts, privileges, features and commands are not read. */
export function findImage(files: RepoFiles): string | undefined {
  const [path] = files.paths.filter((one) => DEV_CONTAINER.test(one)).sort((a, b) => a.length - b.length);
  try {
    // The file may have comments and trailing commas.
    return path && imageName.parse(JSON.parse(jsonrepair(files.text('.', path))).image);
  } catch {
    return undefined;
  }
}
