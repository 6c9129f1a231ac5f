import { GitFailure } from './run.ts';

const LONGEST_QUERY_MS = 30_000;

/** Runs git for a query that a model wrote, which may take any time. */
export function withinTimeLimit<T>(
  signal: AbortSignal | undefined,
  run: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = AbortSignal.timeout(LONGEST_QUERY_MS);
  return run(AbortSignal.any([deadline, ...(signal ? [signal] : [])])).catch((error) => {
    throw deadline.aborted ? new GitFailure('it takes too long. Narrow it, as with a path.') : error;
  });
}
