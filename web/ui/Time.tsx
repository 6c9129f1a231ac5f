import type { ReactNode } from 'react';
import { elapsed } from '../../contracts/wording.ts';
import { useNow } from '../hooks/timing.ts';

/** "3 hours ago", or with `isSpan`, "3 hours". */
export function Time({ at, isSpan }: { at: string; isSpan?: boolean }): ReactNode {
  const age = useNow(20_000) - Date.parse(at);
  const [recent, suffix] = isSpan ? ['a moment', ''] : ['just now', ' ago'];
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {age < 60_000 ? recent : elapsed(age) + suffix}
    </time>
  );
}
