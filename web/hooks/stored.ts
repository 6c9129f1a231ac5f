import { useCallback, useSyncExternalStore } from 'react';
import { pageUser } from '../data/page-user.ts';

/** Of what belongs to the browser. Earlier versions kept everyone's drafts here too. */
export const SHARED_PREFIX = 'hula:1:';
export const SHARED_KEYS = ['theme', 'layout'];

/** Caches parsed values, for stable identity and as a fallback when localStorage is full or disabled. */
const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

function notify(): void {
  for (const listener of listeners) listener();
}

export function onStoredChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

window.addEventListener('storage', ({ key }) => {
  if (key === null) values.clear();
  else values.delete(key);
  notify();
});

export function storedName(key: string): string {
  if (SHARED_KEYS.includes(key)) return SHARED_PREFIX + key;
  return `hula:2:${encodeURIComponent(pageUser() ?? '')}:${key}`;
}

export function readStored<T>(key: string): T | undefined {
  const name = storedName(key);
  if (!values.has(name)) {
    try {
      values.set(name, JSON.parse(localStorage.getItem(name) ?? ''));
    } catch {
      values.set(name, undefined);
    }
  }
  return values.get(name) as T | undefined;
}

/** False if the value is kept only until the page is closed. */
export function writeStored(key: string, value: unknown): boolean {
  const name = storedName(key);
  values.set(name, value);
  notify();
  try {
    if (value === undefined) localStorage.removeItem(name);
    else localStorage.setItem(name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** The user's state, persisted in localStorage. Setting it to undefined restores the fallback. */
export function useStored<T>(key: string, fallback: T): [T, (value: T | undefined) => void] {
  const value = useSyncExternalStore(onStoredChange, () => readStored<T>(key));
  return [value ?? fallback, useCallback((next) => void writeStored(key, next), [key])];
}
