import type { PullRequest } from '../../contracts/task.ts';
import { isRefusal } from './http.ts';
import type { Comment, Discussion, Probe } from './service.ts';

export interface NewPullRequest {
  branch: string;
  base: string;
  title: string;
  body: string;
  isDraft: boolean;
  reviewers: string[];
}

export type PullRequestState = 'open' | 'merged' | 'closed';

export interface ReviewComment extends Comment {
  path?: string;
  line?: number;
  side?: 'old' | 'new';
  /** It was resolved or is part of an approval, so it needs no action. */
  isResolved?: boolean;
}

export interface CiFailure {
  name: string;
  url: string;
  description: string;
  /** Empty if the forge provides no log. */
  readLog?(): Promise<string>;
}

export interface PullRequestHandle extends Discussion<ReviewComment> {
  read(): Promise<{ state: PullRequestState; base: string }>;
}

/** One repository on a forge. */
export interface Forge {
  /** The pull request of a branch in any state, so that one a person has closed is not opened again. */
  findPullRequest(branch: string, base: string): Promise<PullRequest | undefined>;
  createPullRequest(request: NewPullRequest): Promise<PullRequest>;
  pullRequest(number: number): PullRequestHandle;
  listFailures(commit: string, pullRequest: number): Promise<CiFailure[]>;
  /** Where a token that may do all else can be refused the list of failures, which is then empty. */
  ciProbe?: Probe;
  probes(): Probe[];
}

/**
 * Checks for an existing pull request first, and again after a failure, since a write can succeed and its
 * response be lost. If the forge rejects the reviewers, retries without them.
 */
export async function ensurePullRequest(
  forge: Forge,
  request: NewPullRequest,
  warn?: (text: string) => Promise<void>,
): Promise<PullRequest> {
  const find = (): Promise<PullRequest | undefined> => forge.findPullRequest(request.branch, request.base);
  const existing = await find();
  if (existing) return existing;

  try {
    return await forge.createPullRequest(request);
  } catch (error) {
    const created = await find().catch(() => undefined);
    if (!isRefusal(error) || request.reviewers.length === 0) return created ?? Promise.reject(error);

    const pull = created ?? (await ensurePullRequest(forge, { ...request, reviewers: [] }));
    await warn?.(`The default reviewers could not be requested. ${error.message}`);
    return pull;
  }
}
