import type { ReactNode } from 'react';
import { Notice } from './Notice.tsx';

interface Props<T> {
  query: { data: T | undefined; error: Error | null; refetch(): unknown };
  children(data: T): ReactNode;
}

export function Skeleton(): ReactNode {
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

/** Renders a query's data, loading state or error. Loaded data stays visible if a refetch fails. */
export function Loaded<T>({ query, children }: Props<T>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Skeleton />;

  const retry = (
    <button type="button" onClick={() => query.refetch()}>
      Try again
    </button>
  );
  return (
    <Notice tone="danger" action={retry}>
      {query.error.message}
    </Notice>
  );
}
