import { existsSync, readFileSync } from 'node:fs';
import { oneLine, shorten } from '../../contracts/wording.ts';
import type { Settings } from '../config/settings.ts';
import { findOnPath } from '../system/programs.ts';
import { runCommand } from './run.ts';
import { withScratchFolder } from './scratch.ts';

export interface SandboxProblem {
  reason: string;
  fix: string;
}

const WAIVER = 'set HULA_SANDBOX=none, which runs repository code with all of your own access.';

const INSTALL_COMMANDS: Record<string, string> = {
  'apt-get': 'sudo apt-get install bubblewrap',
  dnf: 'sudo dnf install bubblewrap',
  pacman: 'sudo pacman -S bubblewrap',
  zypper: 'sudo zypper install bubblewrap',
  apk: 'sudo apk add bubblewrap',
};

/** Tries the sandbox for real, since many machines have bubblewrap and forbid what it needs. */
export async function findSandboxProblem(settings: Settings): Promise<SandboxProblem | undefined> {
  const problem = (reason: string, fix: string): SandboxProblem => ({ reason, fix: `${fix}, or ${WAIVER}` });
  const { PATH } = settings.inherited;

  if (process.platform !== 'linux') {
    return problem('bubblewrap runs only on Linux', 'Run HULA on Linux (docker-compose.yml does that)');
  }
  if (!findOnPath('bwrap', PATH)) {
    const command = Object.entries(INSTALL_COMMANDS).find(([manager]) => findOnPath(manager, PATH))?.[1];
    return problem('bubblewrap is not installed', command ? `Run \`${command}\`` : 'Install bubblewrap');
  }

  const { exitCode, output } = await withScratchFolder(settings.home, (folder) =>
    runCommand({ settings, folder, mode: 'bubblewrap' }, 'true', 30_000),
  );
  if (exitCode === 0) return undefined;
  return problem(`bubblewrap cannot start (${shorten(oneLine(output), 200)})`, fixForBlockedNamespaces());
}

function fixForBlockedNamespaces(): string {
  const appArmorSwitch = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
  if (existsSync('/.dockerenv') || existsSync('/run/.containerenv')) {
    return 'Start the container with the security_opt settings of the worker in docker-compose.yml';
  }
  if (existsSync(appArmorSwitch) && readFileSync(appArmorSwitch, 'utf8').trim() === '1') {
    return 'Allow it with an AppArmor profile, or with `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`';
  }
  return 'Allow user namespaces with `sudo sysctl user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1`';
}
