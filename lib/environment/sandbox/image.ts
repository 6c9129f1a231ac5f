import { LRUCache } from 'lru-cache';
import picomatch from 'picomatch';
import { oneLine } from '../../../contracts/wording.ts';
import type { Settings } from '../../config/settings.ts';
import { askEngine, findEngine } from './engine.ts';
import { runCommand } from './run.ts';
import { withScratchFolder } from './scratch.ts';

const LOCAL_NAMES = '{{range .RepoTags}}{{.}} {{end}}{{range .RepoDigests}}{{.}} {{end}}';

/** The images that have started, by engine and id. */
const tried = new LRUCache<string, true>({ max: 1_000 });

/** A name with no registry is Docker Hub's, as in CI files. podman would ask which registry is meant. */
export function fullImageName(image: string): string {
  const [first = '', ...rest] = image.split('/');
  if (rest.length === 0) return `docker.io/library/${image}`;
  if (first === 'docker.io' && rest.length === 1) return fullImageName(rest.join());
  return first === 'localhost' || /[.:]/.test(first) ? image : `docker.io/${image}`;
}

/** A pattern with no tag stands for every tag. */
export function isAllowedImage(patterns: string[], image: string): boolean {
  const full = fullImageName(image);
  const tagged = full.replace(/@.*/, '');
  const untagged = tagged.replace(/:[^/]*$/, '');
  // The engine goes by the digest, whatever tag comes before it.
  const names = [untagged, full === tagged ? full : untagged + full.slice(tagged.length)];
  return names.some((name) => picomatch.isMatch(name, patterns.map(fullImageName)));
}

/** Pulls an image unless the engine has it, and tries it. Returns why it cannot be used, if so. */
export async function obtainImage(
  settings: Settings,
  image: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const { allowedImages, image: usual } = settings.config.containers;
  const inspect = () =>
    askEngine(settings, ['image', 'inspect', '--format', `{{.Id}} ${LOCAL_NAMES}`, image], signal);
  let local = await inspect();

  // The engine also finds a local image by its id or by the end of its name, so its real names count.
  const names = local.error ? [image] : local.output.trim().split(' ').slice(1);
  if (image !== usual && allowedImages && !names.some((name) => isAllowedImage(allowedImages, name)))
    return `The image ${image} is not among the operator's containers.allowedImages`;

  if (local.error) {
    const { error } = await askEngine(settings, ['pull', '--quiet', fullImageName(image)], signal);
    if (error) return `The image ${image} could not be pulled: ${error}`;
    local = await inspect();
  }

  const key = `${findEngine(settings)} ${local.output}`;
  if (tried.has(key)) return undefined;
  const { exitCode, ending, output } = await withScratchFolder(settings.home, (folder) =>
    runCommand({ settings, mode: 'container', image, folder, signal }, 'echo > written', { timeout: '5m' }),
  );
  if (exitCode !== 0)
    return `The image ${image} cannot run commands: ${oneLine(output).slice(-300) || `it ${ending}`}`;
  tried.set(key, true);
  return undefined;
}
