import { existsSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { findHosting } from '../config/connections.ts';
import { portOf, proxyFor } from '../config/network.ts';
import { isAllowedRepo, localPathOf } from '../config/repositories.ts';
import { inheritedWithoutSecrets } from '../config/secrets.ts';
import type { Settings } from '../config/settings.ts';
import { authorizationsFor } from '../integrations/credentials.ts';
import { BlockingError, TransientError } from '../system/errors.ts';
import type { Variables } from '../system/variables.ts';
import { GitFailure, type GitOptions, gitText, unlessRefused } from './run.ts';

/** Variables that would point git at another repository, or make it write a token to a trace. */
const MISLEADING_VARIABLE =
  /^GIT_(?!SSH|SSL_|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_|VALUE_)|PROXY_SSL|EXEC_PATH)/;
const NEEDED_LOCALLY = /^(PATH|HOME|XDG_CONFIG_HOME|GIT_CONFIG_\w+)$/;

const NEVER_PROMPT: Variables = {
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
};

const ACCESS_REFUSED =
  /Authentication failed|could not read (Username|Password)|Permission denied \(|Permission to .* denied|Host key verification|returned error: 40[13]|dubious ownership/i;
const NOT_FOUND =
  /repository .*(not found|does not exist)|not appear to be a git repository|not a git repository|returned error: (404|30\d)|not valid: is this a git/i;
const PARTIAL_CLONE = /promisor remote|lazy fetching disabled/;
const PUSH_REFUSED = /\[(remote )?rejected\]|hook declined|protected branch/i;

/** The other end: a URL or a local path, and how to reach it. */
export class Remote {
  readonly address: string;
  readonly localPath: string | undefined;

  constructor(
    private readonly repo: string,
    private readonly settings: Settings,
    private readonly signal?: AbortSignal,
    /** Wraps each command that runs in a mirror, whose damage must not be blamed on the remote. */
    private readonly withRepair = (command: () => Promise<string>): Promise<string> => command(),
  ) {
    this.localPath = localPathOf(repo);
    this.address = this.localPath ?? repo;
  }

  /** Runs a command that talks to the remote, and classifies its failure as transient or blocking. */
  run(args: string[], mirror?: string): Promise<string> {
    return mirror ? this.withRepair(() => this.runOnce(args, mirror)) : this.runOnce(args);
  }

  /** The same, with no repair of the mirror: for a caller that holds its lock. */
  async runOnce(args: string[], mirror?: string): Promise<string> {
    // A link can change at any time after the task has started.
    if (this.localPath && !isAllowedRepo(this.settings, this.repo)) {
      const reason = `${this.repo} leads to a repository that is not among the operator's policy.repositories.`;
      throw new BlockingError(
        'repo-not-allowed',
        reason,
        'Correct the path or its links, or allow it in hula.yml.',
      );
    }
    try {
      return await gitText(args, await this.options(mirror));
    } catch (error) {
      throw error instanceof GitFailure ? Object.assign(this.explain(error), { cause: error }) : error;
    }
  }

  /** The heads of the named refs. `HEAD` also tells the default branch. */
  async refs(...patterns: string[]): Promise<{ heads: Map<string, string>; defaultBranch: string | null }> {
    const listing = await this.run(['ls-remote', '--symref', '--', this.address, ...patterns]);
    const heads = [...listing.matchAll(/^([0-9a-f]+)\t(.+)$/gm)].map(
      ([, commit = '', ref = '']) => [ref, commit] as const,
    );
    return {
      heads: new Map(heads),
      defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1] ?? null,
    };
  }

  async headOf(branch: string): Promise<string | undefined> {
    return (await this.refs(`refs/heads/${branch}`)).heads.get(`refs/heads/${branch}`);
  }

  /** A working copy's hooks are repository code, so they stay off. A bare repository's are its server policy. */
  pushArguments(): string[] {
    const path = this.localPath;
    const isWorkingCopy = path && (basename(path) === '.git' || existsSync(join(path, '.git')));
    if (!isWorkingCopy) return [];
    return [`--receive-pack=git -c core.hooksPath=${devNull} -c receive.autogc=false receive-pack`];
  }

  private async options(mirror: string | undefined): Promise<GitOptions> {
    const cwd = mirror ?? tmpdir();
    const isPassedOn = (name: string): boolean =>
      this.localPath ? NEEDED_LOCALLY.test(name) : !MISLEADING_VARIABLE.test(name);
    const inherited = Object.fromEntries(
      Object.entries(inheritedWithoutSecrets(this.settings)).filter(([name]) => isPassedOn(name)),
    );
    // With `safe.bareRepository = explicit`, git opens a bare repository only if it is named.
    const env = {
      ...(mirror && { GIT_DIR: mirror }),
      ...NEVER_PROMPT,
      ...(await this.batchSsh(inherited, cwd)),
    };
    return {
      cwd,
      inherited,
      env,
      config: { ...this.proxyConfig(), ...(await this.tokenConfig()) },
      signal: this.signal,
    };
  }

  /** ssh asks its questions on the terminal itself, unless it is in batch mode. */
  private async batchSsh(inherited: Variables, cwd: string): Promise<Variables> {
    if (this.localPath || (inherited.GIT_SSH && !inherited.GIT_SSH_COMMAND)) return {};
    const command =
      inherited.GIT_SSH_COMMAND ??
      (await unlessRefused(
        gitText(['config', '--default', 'ssh', '--get', 'core.sshCommand'], { cwd, inherited }),
      ));
    return { GIT_SSH_COMMAND: `${command ?? 'ssh'} -o BatchMode=yes -o ConnectTimeout=30` };
  }

  /** One that is named in `.env` is not in git's environment. */
  private proxyConfig(): Record<string, string> {
    const proxy = /^https?:/i.test(this.repo) && proxyFor(this.settings, new URL(this.repo));
    return proxy
      ? { 'http.proxy': `${proxy.href.replace(/\/$/, '')}${proxy.port ? '' : `:${portOf(proxy)}`}` }
      : {};
  }

  private async tokenConfig(): Promise<Record<string, string>> {
    const hosting = /^https?:/i.test(this.repo) ? findHosting(this.settings, this.repo) : undefined;
    if (!hosting) return {};
    const { git } = await authorizationsFor({ ...hosting, settings: this.settings, signal: this.signal });
    return {
      [`http.${hosting.connection.url}/.extraHeader`]: `Authorization: ${git}`,
      // git would carry the header along to wherever a redirect points.
      'http.followRedirects': 'false',
    };
  }

  private explain({ message }: GitFailure): BlockingError {
    const errorLines = message
      .split(/[\r\n]+/)
      .filter((line) => /^(fatal|error|remote|ssh|!)|denied|failed/i.test(line));
    const words = shorten(oneLine(errorLines.join(' ') || message), 600);

    if (PARTIAL_CLONE.test(message)) {
      const advice =
        'Complete it with `git fetch --refetch --no-filter`, or start a new task on the address that it was cloned from.';
      return new BlockingError(
        'repo-partial',
        `${this.repo} is a partial clone, and lacks objects of its history.`,
        advice,
      );
    }
    if (PUSH_REFUSED.test(message)) {
      const advice = "Allow HULA to push to its branches, or meet the remote's rule.";
      return new BlockingError('push-refused', `${this.repo} refused the push: ${words}`, advice);
    }
    if (ACCESS_REFUSED.test(message)) {
      const advice =
        "Give the worker access: a connection in hula.yml, or git's own SSH agent or credential helper.";
      return new BlockingError('git-auth', `${this.repo} refused access: ${words}`, advice);
    }
    if (NOT_FOUND.test(message)) {
      const advice =
        'Check the address, and that the worker may read it. For another address, start a new task.';
      return new BlockingError(
        'repo-not-found',
        `There is no git repository at ${this.repo}: ${words}`,
        advice,
      );
    }
    const advice = 'Check that the remote is up and that the worker can reach it.';
    return new TransientError('git-unavailable', `git failed on ${this.repo}: ${words}`, advice);
  }
}
