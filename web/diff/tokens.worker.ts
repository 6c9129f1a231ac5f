import type { HunkData } from 'react-diff-view';
import { tokensOf } from './tokens.ts';

addEventListener('message', ({ data, ports }: MessageEvent<{ path: string; hunks: HunkData[] }>) => {
  ports[0]?.postMessage(tokensOf(data.path, data.hunks));
});
