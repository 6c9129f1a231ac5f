import { useCallback, useSyncExternalStore } from 'react';

const PREFIX = 'hula:1:';

/** Parsed values, so that they keep their identity, and outlive a storage that is full or forbidden. */
const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

function announce(): void {
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

window.addEventListener('storage', ({ key }) => {
  values.delete(key?.slice(PREFIX.length) ?? '');
  announce();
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
  announce();
  try {
    if (value === undefined) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    // It still lasts until the page is closed.
  }
}

/** State that outlives a reload. Setting it to undefined brings the fallback back. */
export function useStored<T>(key: string, fallback: T): [T, (value: T | undefined) => void] {
  const value = useSyncExternalStore(subscribe, () => readStored<T>(key));
  return [value ?? fallback, useCallback((next) => writeStored(key, next), [key])];
}
