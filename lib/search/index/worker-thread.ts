import { parentPort } from 'node:worker_threads';
import { analyse } from './document.ts';

parentPort?.on('message', async (files: { path: string; bytes: Uint8Array }[]) => {
  const documents: Uint32Array[] = [];
  for (const { path, bytes } of files) documents.push(await analyse(path, Buffer.from(bytes)));
  parentPort?.postMessage(documents);
});
