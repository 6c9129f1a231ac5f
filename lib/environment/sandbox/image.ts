import { execa } from 'execa';
import picomatch from 'picomatch';
import { toMilliseconds } from '../../../contracts/fields.ts';
import { oneLine, shorten } from '../../../contracts/wording.ts';
import type { Settings } from '../../config/settings.ts';
import { engineVariables, findEngine } from './container.ts';

/** Pulls an image unless the engine has it. Returns why it cannot be used, if so. */
export async function obtainImage(
  settings: Settings,
  image: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const { containers, checks } = settings.config;
  const { allowedImages } = containers;
  if (image !== containers.image && allowedImages && !picomatch.isMatch(image, allowedImages))
    return `The image ${image} is not among the operator's containers.allowedImages`;

  const engine = (args: string[]) =>
    execa(findEngine(settings) ?? 'podman', args, {
      env: engineVariables(settings),
      extendEnv: false,
      stdin: 'ignore',
      reject: false,
      timeout: toMilliseconds(checks.setupTimeout),
      cancelSignal: signal,
    });
  if (!(await engine(['image', 'inspect', image])).failed) return undefined;
  const { failed, stderr, shortMessage = '' } = await engine(['pull', '--quiet', image]);
  signal?.throwIfAborted();
  return failed
    ? `The image ${image} could not be pulled: ${shorten(oneLine(stderr || shortMessage), 300)}`
    : undefined;
}
