import { z } from 'zod';
import { LIMITS } from './limits.ts';

const CONTROL_CHARACTER = /\p{Cc}/u;

export function line(maximum: number): z.ZodString {
  return z
    .string()
    .trim()
    .min(1)
    .max(maximum)
    .refine((text) => !CONTROL_CHARACTER.test(text), 'must be one line with no control characters');
}

export const name = line(LIMITS.name);
export const blobHash = z.string().regex(/^[0-9a-f]{64}$/, 'must be a SHA-256 hash');
export const taskId = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,119}$/, 'must be up to 120 letters, digits, dashes and underscores');

function refusedBy(findProblem: (text: string) => string | undefined) {
  return (text: string, context: z.RefinementCtx): void => {
    const message = findProblem(text);
    if (message) context.addIssue({ code: 'custom', message });
  };
}

/** Says why a path may not be read or written inside a repository. */
export function pathProblem(path: string): string | undefined {
  if (path === '') return 'is empty';
  if (CONTROL_CHARACTER.test(path)) return 'holds a control character';
  if (path.includes('\\')) return 'must use / between folders';
  if (/^(\/|[A-Za-z]:\/)/.test(path)) return 'must be relative to the root of the repository';

  const parts = path.split('/');
  if (parts.includes('..')) return 'must not go through ..';
  if (parts.some((part) => part === '' || part === '.')) return 'has an empty or . part';
  // Windows and macOS open .git under these spellings too.
  const isGitFolder = (part: string): boolean =>
    /^(\.git|git~1)[. ]*(:|$)/i.test(part.replace(/\p{Cf}/gu, ''));
  if (parts.some(isGitFolder)) return 'must not go through .git';
  return undefined;
}

export const filePath = z
  .string()
  .max(LIMITS.path)
  .overwrite((path) => path.replace(/^(\.\/)+/, ''))
  .superRefine(refusedBy(pathProblem));

const REMOTE_URL = /^(https?|ssh|git):\/\/(?:([^/@]*)@)?[\w[][^/@\s]*\/\S+$/i;
const SCP_ADDRESS = /^(\w[\w.-]*@)?\w[\w.-]+:(?!:|\/\/|-)[^\s@]+$/;

export function isLocalRepo(repo: string): boolean {
  return /^(\/|[A-Za-z]:[\\/]|file:\/\/\/)/.test(repo);
}

function repoProblem(repo: string): string | undefined {
  if (repo.includes('://') && (!URL.canParse(repo) || /%2f|%00|%(?![0-9a-f]{2})/i.test(repo)))
    return 'is not a valid address';
  if (isLocalRepo(repo) || SCP_ADDRESS.test(repo)) return undefined;

  const [, scheme, user] = REMOTE_URL.exec(repo) ?? [];
  if (!scheme) return 'must be an absolute path, or an https, http, ssh or git address';
  if (user !== undefined && (scheme.toLowerCase() !== 'ssh' || !/^\w[\w.-]*$/.test(user))) {
    return 'must not hold a user name, password or token; set up a connection in hula.yml';
  }
  if (/[?#]/.test(repo)) return 'must not hold a query or a fragment';
  return undefined;
}

/** Never a git option, and never a transport that runs a command. */
export const repoAddress = line(LIMITS.repo).superRefine(refusedBy(repoProblem));

const NOT_IN_A_REF = /^[-/.+]|[\s~^:?*[\\]|\.\.|@\{|\/[/.]|[/.]$|\.lock(\/|$)|^@$/;

export const gitRef = name.refine(
  (ref) => !NOT_IN_A_REF.test(ref),
  'must be a branch, a tag or a commit hash',
);

const UNIT_MS: Record<string, number> = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION = /^([1-9]\d{0,3})(ms|s|m|h|d)$/;
const DURATION_HELP = 'must be a length of time such as 90s, 30m, 12h or 7d';

export const duration = z.string(DURATION_HELP).regex(DURATION, DURATION_HELP);

export function toMilliseconds(text: string): number {
  const [, amount, unit = ''] = DURATION.exec(text) ?? [];
  return Number(amount) * (UNIT_MS[unit] ?? Number.NaN);
}
