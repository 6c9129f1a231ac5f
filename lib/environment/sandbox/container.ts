import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { execa } from 'execa';
import type { Settings } from '../../config/settings.ts';
import { findOnPath } from '../../system/programs.ts';
import type { Variables } from '../../system/variables.ts';
import { accountFiles } from './accounts.ts';
import { bridgeFor } from './bridging.ts';
import type { Launch } from './launch.ts';
import { type Egress, inside, type Mount, outside, type Sandbox, WRITABLE_PARTS } from './sandbox.ts';

const ENGINE_VARIABLES =
  /^(PATH|HOME|XDG_\w+|DOCKER_\w+|CONTAINERS?_\w+|REGISTRY_AUTH_FILE|DBUS_SESSION_BUS_ADDRESS)$/;
/** Both engines pass the machine's proxy on, password included. */
const PROXY_VARIABLES = ['http', 'https', 'ftp', 'all', 'no'].flatMap((kind) => [
  `${kind}_proxy`,
  `${kind}_proxy`.toUpperCase(),
]);
const NODE_FOLDER = '/run/hula/node';

export function findEngine({ config, inherited }: Settings): string | undefined {
  const names = config.containers.engine ? [config.containers.engine] : ['podman', 'docker'];
  return names.map((name) => findOnPath(name, inherited.PATH)).find(Boolean);
}

export function engineVariables({ inherited }: Settings): Variables {
  return Object.fromEntries(Object.entries(inherited).filter(([name]) => ENGINE_VARIABLES.test(name)));
}

let libraries: string[] | undefined;

/** The worker's Node with its own libraries and loader, so that it runs in any image. */
function portableNode(): { mounts: Mount[]; command: string[] } {
  libraries ??= (process.report.getReport() as { sharedObjects: string[] }).sharedObjects.filter(
    (path) => /\.so(\.|$)/.test(path) && existsSync(path),
  );
  const targetOf = (path: string): string => `${NODE_FOLDER}/${basename(path)}`;
  const loader = libraries.find((path) => /^ld[-.6]/.test(basename(path)));
  return {
    mounts: [process.execPath, ...libraries].map((source) => ({ source, target: targetOf(source) })),
    command: [
      ...(loader ? [targetOf(loader), '--library-path', NODE_FOLDER] : []),
      targetOf(process.execPath),
    ],
  };
}

/** Quoted as CSV, which is how both engines read it, so that a path may hold a comma. */
function mountOption({ source, target, isWritable }: Mount): string {
  const quoted = (field: string): string => (/[",]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field);
  const fields = ['type=bind', `source=${source}`, `target=${target}`, ...(isWritable ? [] : ['readonly'])];
  return `--mount=${fields.map(quoted).join(',')}`;
}

/** A throw-away container of the sandbox's image, with no network except through `egress`. */
export async function inContainer(sandbox: Sandbox, command: string[], egress?: Egress): Promise<Launch> {
  const { settings } = sandbox;
  const { checks, containers } = settings.config;
  const engine = findEngine(settings) ?? 'podman';
  const env = engineVariables(settings);
  const name = `hula-${randomUUID()}`;
  const [uid, gid] = [process.getuid?.() ?? 0, process.getgid?.() ?? 0];
  const node = egress && portableNode();
  const bridge = bridgeFor(egress, node?.command ?? []);
  const tmp = outside(sandbox, 'tmp');
  const mounts = [
    ...WRITABLE_PARTS.map((part) => ({
      source: outside(sandbox, part),
      target: inside(sandbox, part),
      isWritable: true,
    })),
    { source: tmp, target: '/tmp', isWritable: true },
    { source: outside(sandbox, 'given'), target: inside(sandbox, 'given') },
    ...(await accountFiles(sandbox, uid, gid)),
    ...(sandbox.mounts ?? []),
    ...(node?.mounts ?? []),
    ...bridge.mounts,
  ];
  const [program = '', ...args] = command;

  return {
    command: [
      [engine, 'run', '--rm', '--interactive', `--name=${name}`, '--label=hula', '--pull=never'],
      ['--network=none', '--hostname=localhost', '--read-only', '--no-healthcheck', '--log-driver=none'],
      ['--cap-drop=ALL', '--security-opt=no-new-privileges', `--user=${uid}:${gid}`],
      // Rootless podman would otherwise map that user to another, who cannot write to the checkout.
      uid !== 0 && basename(engine) === 'podman' ? ['--userns=keep-id'] : [],
      [
        `--memory=${checks.memoryMb}m`,
        `--memory-swap=${checks.memoryMb}m`,
        `--pids-limit=${checks.processes}`,
      ],
      containers.cpus ? [`--cpus=${containers.cpus}`] : [],
      PROXY_VARIABLES.map((variable) => `--env=${variable}=`),
      mounts.map(mountOption),
      [`--entrypoint=${program}`, '--workdir=/', sandbox.image ?? containers.image, ...args],
    ].flat(),
    env,
    prelude: `unset ${PROXY_VARIABLES.join(' ')}\n${bridge.prelude}`,
    hasOwnLimits: true,
    async remove() {
      const options = { env, extendEnv: false, reject: false, timeout: 60_000 };
      // `rm --force` alone would first wait ten seconds for podman's container to stop.
      await execa(engine, ['kill', name], options);
      await execa(engine, ['rm', '--force', '--volumes', name], options);
    },
  };
}
