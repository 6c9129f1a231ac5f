import { useMemo } from 'react';
import { navigate, useSearch } from 'wouter/use-browser-location';
import { type QueryParameters, withQuery } from '../data/client.ts';

export function useParameters(): URLSearchParams {
  const search = useSearch();
  return useMemo(() => new URLSearchParams(search), [search]);
}

/** Updates query parameters without adding a browser history entry. */
export function setParameters(changes: QueryParameters): void {
  const current = Object.fromEntries(new URLSearchParams(location.search));
  navigate(withQuery(location.pathname, { ...current, ...changes }), { replace: true });
}

export function numberIn(parameters: URLSearchParams, name: string): number | undefined {
  const text = parameters.get(name) ?? '';
  return /^[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined;
}
