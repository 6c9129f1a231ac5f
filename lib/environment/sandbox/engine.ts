import { basename } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { toMilliseconds } from '../../../contracts/fields.ts';
import { oneLine } from '../../../contracts/wording.ts';
import type { Settings } from '../../config/settings.ts';
import { findOnPath } from '../../system/programs.ts';
import type { Variables } from '../../system/variables.ts';

const ENGINE_VARIABLES =
  /^(PATH|HOME|XDG_\w+|DOCKER_\w+|CONTAINERS?_\w+|REGISTRY_AUTH_FILE|DBUS_SESSION_BUS_ADDRESS|SSL_CERT_(FILE|DIR))$/;

export const PROXY_VARIABLES = ['http', 'https', 'ftp', 'all', 'no'].flatMap((kind) => [
  `${kind}_proxy`,
  `${kind}_proxy`.toUpperCase(),
]);

const infoSchema = z.union([
  z
    .object({ host: z.object({ cgroupControllers: z.array(z.string()).nullable() }) })
    .transform(({ host }) => ['memory', 'pids'].every((name) => host.cgroupControllers?.includes(name))),
  z
    .object({ MemoryLimit: z.boolean(), PidsLimit: z.boolean() })
    .transform(({ MemoryLimit, PidsLimit }) => MemoryLimit && PidsLimit),
]);

export function findEngine({ config, inherited }: Settings): string | undefined {
  const names = config.containers.engine ? [config.containers.engine] : ['podman', 'docker'];
  return names.map((name) => findOnPath(name, inherited.PATH)).find(Boolean);
}

export function isPodman(engine: string): boolean {
  return basename(engine) === 'podman';
}

export function engineVariables({ inherited }: Settings): Variables {
  return Object.fromEntries(Object.entries(inherited).filter(([name]) => ENGINE_VARIABLES.test(name)));
}

/** Runs one of the engine's own commands, which may use the company's proxy. */
export async function askEngine(
  settings: Settings,
  args: string[],
  signal?: AbortSignal,
): Promise<{ output: string; error?: string }> {
  const proxies = Object.fromEntries(PROXY_VARIABLES.map((name) => [name, settings.variables[name]]));
  const { failed, stdout, stderr, shortMessage } = await execa(findEngine(settings) ?? 'podman', args, {
    env: { ...engineVariables(settings), ...proxies },
    extendEnv: false,
    cwd: '/',
    stdin: 'ignore',
    reject: false,
    timeout: toMilliseconds(settings.config.checks.setupTimeout),
    cancelSignal: signal,
  });
  signal?.throwIfAborted();
  const error = failed ? oneLine(stderr || (shortMessage ?? '')).slice(-300) : undefined;
  return { output: stdout, error };
}

/** An engine that cannot set the limits only warns, and runs the container without them. */
export async function inspectEngine(settings: Settings): Promise<{ error?: string; hasLimits?: boolean }> {
  const { output, error } = await askEngine(settings, ['info', '--format', '{{json .}}']);
  return error ? { error } : { hasLimits: infoSchema.safeParse(JSON.parse(output)).data };
}
