import { existsSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { oneLine, shorten } from '../../../contracts/wording.ts';
import { sandboxModeFor } from '../../config/repositories.ts';
import type { SandboxMode } from '../../config/schema.ts';
import type { Settings } from '../../config/settings.ts';
import { findOnPath } from '../../system/programs.ts';
import { engineVariables, findEngine, inspectEngine } from './engine.ts';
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
  const key = JSON.stringify([mode, settings.config.containers.engine, engineVariables(settings)]);
  if (mode === 'none' || verified.has(key)) return undefined;
  const found = await (mode === 'container' ? findEngineProblem(settings) : tryOut(settings, mode));
  if (!found) verified.add(key);
  return found;
}

function problem(reason: string, fix: string): SandboxProblem {
  return { reason, fix: `${fix}, or ${OPT_OUT}` };
}

/** Each image is tried when it is first needed, so a repository with its own does not depend on the default one. */
async function findEngineProblem(settings: Settings): Promise<SandboxProblem | undefined> {
  if (process.platform !== 'linux')
    return problem('containers are used only on Linux', 'Set HULA_SANDBOX=sandbox-runtime');
  const engine = findEngine(settings);
  const name = settings.config.containers.engine ?? (engine ? basename(engine) : 'podman or Docker');
  if (!engine) return problem(`${name} is not installed`, `Install ${name}`);

  const { error, hasLimits } = await inspectEngine(settings);
  if (error) return problem(`${name} does not answer (${error})`, "Let the worker's user run containers");
  return hasLimits
    ? undefined
    : problem(
        `${name} cannot limit memory and processes here`,
        "Use cgroup v2 and delegate its memory and pids controllers to the worker's user, or set HULA_SANDBOX=bubblewrap",
      );
}

async function tryOut(
  settings: Settings,
  mode: 'bubblewrap' | 'sandbox-runtime',
): Promise<SandboxProblem | undefined> {
  const { PATH } = settings.inherited;
  if (mode === 'sandbox-runtime') {
    if (!findOnPath('srt', PATH)) return problem('sandbox-runtime is not installed', RUNTIME_INSTALL);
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
    return runCommand({ settings, folder, mode }, command, {
      timeout: '30s',
      env: { CANARY: canary },
    });
  });
  if (exitCode === 0) return undefined;
  const fix = mode === 'bubblewrap' ? fixForBlockedNamespaces() : RUNTIME_INSTALL;
  return problem(`${mode} cannot start (${shorten(oneLine(output), 200)})`, fix);
}

/** Returns why a repository's commands cannot run here, or undefined if they can. */
export async function whyCommandsCannotRun(settings: Settings, repo: string): Promise<string | undefined> {
  const problem = await findSandboxProblem(settings, sandboxModeFor(settings, repo));
  return problem && `No sandbox works here: ${problem.reason}. ${problem.fix}`;
}

export function fixForBlockedNamespaces(root = '/'): string {
  const appArmorSwitch = join(root, 'proc/sys/kernel/apparmor_restrict_unprivileged_userns');
  const isInContainer = ['.dockerenv', 'run/.containerenv'].some((path) => existsSync(join(root, path)));
  // The switch is the host's, and holds in a container too, whatever its own settings.
  if (existsSync(appArmorSwitch) && readFileSync(appArmorSwitch, 'utf8').trim() === '1') {
    return `Allow it${isInContainer ? ' on the host' : ''} with an AppArmor profile, or with \`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0\``;
  }
  if (isInContainer)
    return 'Start the container with the security_opt settings of the worker in docker-compose.yml';
  return 'Allow user namespaces with `sudo sysctl user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1`';
}
