import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { findOnPath } from '../../lib/system/programs.ts';
import { scratchFolder, writeFiles } from './files.ts';
import { requireTool } from './servers.ts';

const PROGRAMS = 'sh bash env nice cat sleep ls mkdir rm tail grep id touch seq xargs cp curl git'.split(' ');
/** The parts of glibc that conda-forge's programs expect. */
const GLIBC = /^lib(m|dl|rt|pthread|resolv|util)\.so\.\d+$/;

/** podman with settings and a store of its own. */
export function privatePodman() {
  const folder = scratchFolder();
  const isRoot = process.getuid() === 0;
  writeFiles(folder, {
    // CI machines often lack systemd, mix both versions of cgroups, which crun refuses, or cap podman's own ulimits.
    'containers.conf': `[containers]
      default_ulimits = ["nofile=4096", "nproc=16384"]
      [engine]
      runtime = "${requireTool('runc')}"
      cgroup_manager = "${isRoot ? 'cgroupfs' : 'systemd'}"
      events_logger = "none"
      lock_type = "file"
      tmp_dir = "${folder}/tmp"
      [network]
      network_config_dir = "${folder}/networks"`,
    'storage.conf': `[storage]
      driver = "vfs"
      graphroot = "${folder}/store"
      rootless_storage_path = "${folder}/store"
      runroot = "${folder}/run"`,
  });
  const env = {
    CONTAINERS_CONF: join(folder, 'containers.conf'),
    CONTAINERS_STORAGE_CONF: join(folder, 'storage.conf'),
    XDG_RUNTIME_DIR: process.env.XDG_RUNTIME_DIR,
  };
  const podman = async (...args) => (await execa(requireTool('podman'), args, { env })).stdout;

  /** Makes an image of a folder. `changes` are lines of a Dockerfile. */
  async function importImage(name, root, changes = []) {
    const archive = join(scratchFolder(), 'image.tar');
    await execa('tar', ['-cf', archive, '-C', root, '.']);
    await podman('import', ...changes.map((change) => `--change=${change}`), archive, name);
  }
  return { env, podman, importImage };
}

/** A root file system with a few of this machine's programs, and no Node. */
export function smallSystem(files = {}) {
  const root = scratchFolder(files);
  const programs = PROGRAMS.map((name) => findOnPath(name, '/usr/bin:/bin'));
  const linked = execFileSync('ldd', programs, { encoding: 'utf8' }).match(/\/\S+(?= \(0x)/g);
  const libc = dirname(linked.find((path) => basename(path).startsWith('libc.so')));
  const glibc = readdirSync(libc).flatMap((name) => (GLIBC.test(name) ? join(libc, name) : []));

  const copy = (path, target) => cpSync(path, join(root, target), { dereference: true });
  for (const path of new Set([...linked, ...glibc])) copy(path, path);
  for (const path of programs) for (const bin of ['bin', 'usr/bin']) copy(path, join(bin, basename(path)));
  mkdirSync(join(root, 'tmp'));
  execFileSync('chmod', ['-R', 'a+rX', root]);
  return root;
}
