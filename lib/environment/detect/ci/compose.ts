import { posix } from 'node:path';
import { parse as parseDotenv } from 'dotenv';
import { z } from 'zod';
import { anyTable, type RepoFiles } from '../files.ts';
import { type Container, readYaml, resolved, text, texts, variables } from './job.ts';
import { substitute } from './shell.ts';

export const COMPOSE_FILE = /(^|\/)(docker-)?compose([.-][\w.-]+)?\.ya?ml$/;
export const ENV_FILE = /(^|\/)\.env[\w.-]*$|\.env$/;

const port = z.union([
  z.string(),
  z.object({ published: text, target: text }).transform(({ published, target }) => `${published}:${target}`),
]);
const serviceSchema = z.object({
  image: text,
  container_name: text,
  hostname: text,
  environment: variables,
  env_file: texts,
  ports: z.array(port).catch([]),
  command: texts,
});

/** Variables come from the repository's own `.env` files and from defaults, never from the worker. */
export function composeContainers(files: RepoFiles, path: string): Container[] {
  const folder = posix.dirname(path);
  const own = parseDotenv(files.text(folder, '.env.example', '.env'));
  return Object.entries(anyTable.parse(readYaml(files.text('.', path)).services)).map(([name, raw]) => {
    const service = serviceSchema.parse(anyTable.parse(raw));
    const listed = parseDotenv(
      files.text(folder, ...service.env_file.flatMap((one) => [`${one}.example`, one])),
    );
    return {
      image: substitute(service.image, own),
      hosts: [name, service.container_name, service.hostname],
      env: resolved({ ...listed, ...service.environment }, own),
      ports: service.ports.map((one) => substitute(one, own)),
      command: substitute(service.command.join(' '), own),
    };
  });
}

/** The Compose file of a folder or of the root. One that is named for tests comes first. */
export function composeFileFor(files: RepoFiles, folder: string): string | undefined {
  const found = [folder, '.', 'docker', 'test', 'tests', '.devcontainer'].flatMap((place) =>
    files.namesIn(place, COMPOSE_FILE).map((name) => posix.join(place, name)),
  );
  const preferred = [/[.-](tests?|ci)\.ya?ml$/, /compose\.ya?ml$/, /[.-](dev|local)\w*\.ya?ml$/];
  const hasImages = (path: string): boolean => /^\s+image:/m.test(files.text('.', path));
  return preferred.flatMap((name) => found.filter((path) => name.test(path))).find(hasImages);
}
