import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod } from 'node:fs/promises';
import { basename } from 'node:path';
import { execa } from 'execa';
import { accountFiles, ORDINARY_ID } from './accounts.ts';
import { bridgeFor } from './bridging.ts';
import { engineVariables, findEngine, isPodman, PROXY_VARIABLES } from './engine.ts';
import type { Launch } from './launch.ts';
import { type Egress, inside, type Mount, outside, type Sandbox, WRITABLE_PARTS } from './sandbox.ts';

const NODE_FOLDER = '/run/hula/node';

/** Official images point these at folders of their own, which are read-only here. Unset, they follow HOME. */
const CACHE_VARIABLES = ['GOPATH', 'GOMODCACHE', 'GOCACHE', 'CARGO_HOME', 'MAVEN_CONFIG'];

/** Reads the kernel's counters, in cgroup v2 and v1. It uses only builtins, since no process may be left to start. */
const FIND_LIMIT = `for file in memory.events memory/memory.oom_control pids.events pids/pids.events; do
  [ -r /sys/fs/cgroup/$file ] && while read -r event times; do
    case "$file $event $times" in *' 0') ;; memory*' oom_kill '*) limit=memory ;; pids*' max '*) limit=processes ;; esac
  done </sys/fs/cgroup/$file
done`;

const AS_ORDINARY_USER = `process.setgid(${ORDINARY_ID}); process.setuid(${ORDINARY_ID});
  const [, program, ...args] = process.argv;
  process.exit(child_process.spawnSync(program, args, { stdio: 'inherit' }).status ?? 1);`;

let libraries: string[] | undefined;

/** The worker's Node with its own libraries and loader, so that it runs in any image. */
function portableNode(): { mounts: Mount[]; command: string[] } {
  libraries ??= (process.report.getReport() as { sharedObjects: string[] }).sharedObjects.filter(
    (path) => /\.so(\.|$)/.test(path) && existsSync(path),
  );
  const targetOf = (path: string): string => `${NODE_FOLDER}/${basename(path)}`;
  const loader = libraries.find((path) => /^ld(-|64\.)/.test(basename(path)));
  return {
    mounts: [process.execPath, ...libraries].map((source) => ({ source, target: targetOf(source) })),
    command: [
      ...(loader ? [targetOf(loader), '--library-path', NODE_FOLDER] : []),
      targetOf(process.execPath),
    ],
  };
}

/** The command that starts the worker's Node in a sandbox. */
export function nodeIn({ mode }: Sandbox): string[] {
  return mode === 'container' ? portableNode().command : [process.execPath];
}

/**
 * What goes before a service's command. A container's commands run as the worker's user, who owns the
 * checkout, and PostgreSQL refuses to run as root.
 */
export function serviceWrapper(sandbox: Sandbox): string[] {
  return switchesUser(sandbox) ? [...nodeIn(sandbox), '-e', AS_ORDINARY_USER, '--'] : [];
}

function switchesUser({ mode, hosts }: Sandbox): boolean {
  return mode === 'container' && process.getuid?.() === 0 && !!hosts?.length;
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
  const isRootless = uid !== 0 && isPodman(engine);
  const bridge = bridgeFor(egress, nodeIn(sandbox));
  const tmp = outside(sandbox, 'tmp');
  await chmod(tmp, 0o1777);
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
    ...portableNode().mounts,
    ...bridge.mounts,
  ];
  const [program = '', ...args] = command;
  const memory = `${checks.memoryMb}m`;

  // It waits for the end of its input, so it also runs if the worker is killed.
  const remover = execa('/bin/sh', ['-c', 'read -r _; exec "$0" rm --force --volumes "$1"', engine, name], {
    env,
    extendEnv: false,
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    reject: false,
  });

  return {
    command: [
      [engine, 'run', '--rm', '--interactive', `--name=${name}`, '--label=hula', '--pull=never'],
      ['--network=none', '--hostname=localhost', '--read-only', '--no-healthcheck', '--log-driver=none'],
      ['--cap-drop=ALL', '--security-opt=no-new-privileges', `--user=${uid}:${gid}`, '--stop-timeout=0'],
      switchesUser(sandbox) ? ['--cap-add=SETUID', '--cap-add=SETGID'] : [],
      // SELinux would refuse every mount, and relabelling would change the worker's own files.
      ['--security-opt=label=disable'],
      // Rootless podman would otherwise map that user to another, who cannot write to the checkout.
      isRootless ? ['--userns=keep-id'] : [],
      [`--memory=${memory}`, `--memory-swap=${memory}`, `--shm-size=${memory}`],
      [`--pids-limit=${checks.processes}`],
      containers.cpus ? [`--cpus=${containers.cpus}`] : [],
      // `nice` counts only within a cgroup. An ordinary user is seldom allowed to weight those.
      sandbox.isBackground && !isRootless ? ['--cpu-shares=16'] : [],
      // Both engines pass the machine's proxy on, password included.
      PROXY_VARIABLES.map((variable) => `--env=${variable}=`),
      mounts.map(mountOption),
      [`--entrypoint=${program}`, '--workdir=/', sandbox.image ?? containers.image, ...args],
    ].flat(),
    env,
    prelude: `unset ${[...PROXY_VARIABLES, ...CACHE_VARIABLES].join(' ')}\n${bridge.prelude}`,
    findLimit: FIND_LIMIT,
    async remove() {
      remover.stdin.end();
      await remover;
    },
  };
}
