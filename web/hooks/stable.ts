import { replaceEqualDeep } from '@tanstack/react-query';
import { useRef } from 'react';

/** The value, with each part that is equal to the last render's being that very part. */
export function useStable<T>(value: T): T {
  const last = useRef(value);
  last.current = replaceEqualDeep(last.current, value);
  return last.current;
}
