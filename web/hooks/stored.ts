import { useCallback, useSyncExternalStore } from 'react';

const PREFIX = 'hula:1:';

/** Caches parsed values, for stable identity and as a fallback when localStorage is full or disabled. */
const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

function notify(): void {
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

window.addEventListener('storage', ({ key }) => {
  values.delete(key?.slice(PREFIX.length) ?? '');
  notify();
});

export function readStored<T>(key: string): T | undefined {
  if (!values.has(key)) {
    try {
      values.set(key, JSON.parse(localStorage.getItem(PREFIX + key) ?? ''));
    } catch {
      values.set(key, undefined);
    }
  }
  return values.get(key) as T | undefined;
}

export function writeStored(key: string, value: unknown): void {
  values.set(key, value);
  notify();
  try {
    if (value === undefined) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    // The in-memory cache keeps the value until the page is closed.
  }
}

/** State persisted in localStorage. Setting it to undefined restores the fallback. */
export function useStored<T>(key: string, fallback: T): [T, (value: T | undefined) => void] {
  const value = useSyncExternalStore(subscribe, () => readStored<T>(key));
  return [value ?? fallback, useCallback((next) => writeStored(key, next), [key])];
}
