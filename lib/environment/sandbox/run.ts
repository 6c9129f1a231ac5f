import type { Egress, Sandbox } from './sandbox.ts';
import { type CommandResult, type RunOptions, Session } from './session.ts';

export async function withSession<T>(
  sandbox: Sandbox,
  egress: Egress | undefined,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const session = await Session.open(sandbox, egress);
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}

/** Runs one shell command with a clean environment, and then ends all that it started. */
export function runCommand(
  sandbox: Sandbox,
  command: string,
  options: RunOptions & { egress?: Egress },
): Promise<CommandResult> {
  return withSession(sandbox, options.egress, (session) => session.run(command, options));
}
