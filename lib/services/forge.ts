import type { PullRequest } from '../../contracts/task.ts';

export interface NewPullRequest {
  branch: string;
  base: string;
  title: string;
  body: string;
}

export type PullRequestState = 'open' | 'merged' | 'closed';

export interface Forge {
  /** The pull request of a branch in any state, so that one a person has closed is not opened again. */
  findPullRequest(branch: string, base: string): Promise<PullRequest | undefined>;
  createPullRequest(request: NewPullRequest): Promise<PullRequest>;
  stateOf(number: number): Promise<PullRequestState>;
}

/** Looks first, and again after a failure, since a write can land and its answer be lost. */
export async function ensurePullRequest(forge: Forge, request: NewPullRequest): Promise<PullRequest> {
  const find = (): Promise<PullRequest | undefined> => forge.findPullRequest(request.branch, request.base);
  const existing = await find();
  if (existing) return existing;

  try {
    return await forge.createPullRequest(request);
  } catch (error) {
    const created = await find().catch(() => undefined);
    if (created) return created;
    throw error;
  }
}
