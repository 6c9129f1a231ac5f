import type { Flag } from '../../contracts/evidence.ts';

export const JUDGEMENTS: Record<
  string,
  Partial<Record<Flag['kind'], [verdict: 'useful' | 'noise', reason: string]>>
> = {};
