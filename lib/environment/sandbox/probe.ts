import { existsSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { oneLine, shorten } from '../../../contracts/wording.ts';
import { sandboxModeFor } from '../../config/repositories.ts';
import type { SandboxMode } from '../../config/schema.ts';
import type { Settings } from '../../config/settings.ts';
import { findOnPath } from '../../system/programs.ts';
import { findEngine } from './container.ts';
import { obtainImage } from './image.ts';
import { runCommand } from './run.ts';
import { withScratchFolder } from './scratch.ts';

export interface SandboxProblem {
  reason: string;
  fix: string;
}

const OPT_OUT = 'set HULA_SANDBOX=none, which runs repository code with all of your own access.';

const INSTALL_COMMANDS: Record<string, string> = {
  'apt-get': 'sudo apt-get install bubblewrap',
  dnf: 'sudo dnf install bubblewrap',
  pacman: 'sudo pacman -S bubblewrap',
  zypper: 'sudo zypper install bubblewrap',
  apk: 'sudo apk add bubblewrap',
};

const RUNTIME_INSTALL =
  'Run `npm install --global @anthropic-ai/sandbox-runtime@0.0.78` and `brew install ripgrep`';

/** Successful probes are cached. If the sandbox breaks later, commands fail; they never run unsandboxed. */
const verified = new Set<string>();

/** Runs a test command, since many machines have the sandbox installed but deny the privileges it needs. */
export async function findSandboxProblem(
  settings: Settings,
  mode: SandboxMode,
): Promise<SandboxProblem | undefined> {
  const problem = (reason: string, fix: string): SandboxProblem => ({ reason, fix: `${fix}, or ${OPT_OUT}` });
  const { PATH } = settings.inherited;
  const { image } = settings.config.containers;
  if (mode === 'none' || verified.has(`${mode} ${PATH}`)) return undefined;

  if (mode === 'sandbox-runtime') {
    if (!findOnPath('srt', PATH)) return problem('sandbox-runtime is not installed', RUNTIME_INSTALL);
  } else if (mode === 'container') {
    const engine = settings.config.containers.engine ?? 'podman or Docker';
    if (process.platform !== 'linux')
      return problem('containers are used only on Linux', 'Set HULA_SANDBOX=sandbox-runtime');
    if (!findEngine(settings)) return problem(`${engine} is not installed`, `Install ${engine}`);
    const noImage = await obtainImage(settings, image);
    if (noImage) return problem(noImage, 'Set containers.image in hula.yml');
  } else if (process.platform !== 'linux') {
    return problem(
      'bubblewrap runs only on Linux',
      'On macOS, set HULA_SANDBOX=sandbox-runtime. Elsewhere, use docker-compose.yml',
    );
  } else if (!findOnPath('bwrap', PATH)) {
    const command = Object.entries(INSTALL_COMMANDS).find(([manager]) => findOnPath(manager, PATH))?.[1];
    return problem('bubblewrap is not installed', command ? `Run \`${command}\`` : 'Install bubblewrap');
  }

  const { exitCode, output } = await withScratchFolder(settings.home, async (folder) => {
    const canary = join(folder, 'canary');
    await writeFile(canary, '');
    const command = `if cat "$CANARY" 2>/dev/null; then echo "it does not hide HULA's data"; exit 1; fi`;
    return runCommand({ settings, folder, mode, image }, command, {
      timeout: '30s',
      env: { CANARY: canary },
    });
  });
  if (exitCode === 0) {
    verified.add(`${mode} ${PATH}`);
    return undefined;
  }
  const fix = {
    bubblewrap: fixForBlockedNamespaces(),
    container: "Make sure that the worker's user can run containers",
    'sandbox-runtime': RUNTIME_INSTALL,
  }[mode];
  return problem(`${mode} cannot start (${shorten(oneLine(output), 200)})`, fix);
}

/** Returns why a repository's commands cannot run here, or undefined if they can. */
export async function whyCommandsCannotRun(settings: Settings, repo: string): Promise<string | undefined> {
  const problem = await findSandboxProblem(settings, sandboxModeFor(settings, repo));
  return problem && `No sandbox works here: ${problem.reason}. ${problem.fix}`;
}

function fixForBlockedNamespaces(): string {
  const appArmorSwitch = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
  const isInContainer = existsSync('/.dockerenv') || existsSync('/run/.containerenv');
  // The switch is the host's, and holds in a container too, whatever its own settings.
  if (existsSync(appArmorSwitch) && readFileSync(appArmorSwitch, 'utf8').trim() === '1') {
    return `Allow it${isInContainer ? ' on the host' : ''} with an AppArmor profile, or with \`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0\``;
  }
  if (isInContainer)
    return 'Start the container with the security_opt settings of the worker in docker-compose.yml';
  return 'Allow user namespaces with `sudo sysctl user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1`';
}
