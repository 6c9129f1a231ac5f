import { replaceEqualDeep } from '@tanstack/react-query';
import { useRef } from 'react';

/** Structural sharing: parts that equal the last render's keep their identity. */
export function useStable<T>(value: T): T {
  const last = useRef(value);
  last.current = replaceEqualDeep(last.current, value);
  return last.current;
}
