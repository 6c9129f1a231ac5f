import { startTransition, useEffect, useState } from 'react';
import type { HunkData, HunkTokens } from 'react-diff-view';

let worker: Worker | undefined;

/** Highlights in a web worker, so that scrolling never blocks. The text is plain until the result arrives. */
export function useTokens(path: string, hunks: HunkData[]): HunkTokens | undefined {
  const [result, setResult] = useState<{ hunks: HunkData[]; tokens: HunkTokens | undefined }>();

  useEffect(() => {
    worker ??= new Worker(new URL('./tokens.worker.ts', import.meta.url), { type: 'module' });
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data: tokens }) => startTransition(() => setResult({ hunks, tokens }));
    worker.postMessage({ path, hunks }, [port2]);
    return () => port1.close();
  }, [path, hunks]);

  // Tokens include the text, so stale ones would show the wrong content.
  return result?.hunks === hunks ? result.tokens : undefined;
}
