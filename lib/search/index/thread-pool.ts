import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { setImmediate as yieldToHeartbeat } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Snapshot, TreeEntry } from '../../git/snapshot.ts';
import { builtFile } from '../../system/installation.ts';
import { analyse } from './document.ts';

const MOST_THREADS = 4;
/** Less than this is analysed faster than a thread starts. */
const THREADED_BYTES = 512 * 1024;

type Files = { path: string; bytes: Buffer }[];
export type Save = (documents: [path: string, packed: Uint32Array][]) => void;

async function* batchesOf(snapshot: Snapshot, entries: TreeEntry[]): AsyncGenerator<Files> {
  let batch: Files = [];
  let size = 0;
  for await (const file of snapshot.readMany(entries)) {
    batch.push(file);
    size += file.bytes.length;
    if (size < THREADED_BYTES) continue;
    yield batch;
    [batch, size] = [[], 0];
  }
  yield batch;
}

/** Analyses files on other threads, and saves them as it goes, so that work which is cut short is kept. */
export async function analyseFiles(
  snapshot: Snapshot,
  entries: TreeEntry[],
  save: Save,
  signal?: AbortSignal,
): Promise<void> {
  const batches = batchesOf(snapshot, entries);
  async function work(analyseAll: (files: Files) => Promise<Uint32Array[]>): Promise<void> {
    for await (const files of batches) {
      const documents = await analyseAll(files);
      save(files.map(({ path }, index) => [path, documents[index] as Uint32Array]));
    }
  }

  const bytes = entries.reduce((sum, { size }) => sum + size, 0);
  if (bytes < THREADED_BYTES) return work(analyseHere);

  const length = Math.min(availableParallelism(), MOST_THREADS, Math.ceil(bytes / THREADED_BYTES));
  const threads = Array.from(
    { length },
    () => new Worker(builtFile('lib/search/index/worker-thread.js'), { execArgv: [] }),
  );
  try {
    await Promise.all(threads.map((thread) => work((files) => analyseOn(thread, files, signal))));
  } finally {
    await Promise.all(threads.map((thread) => thread.terminate()));
  }
}

async function analyseHere(files: Files): Promise<Uint32Array[]> {
  const documents: Uint32Array[] = [];
  for (const { path, bytes } of files) {
    documents.push(await analyse(path, bytes));
    await yieldToHeartbeat();
  }
  return documents;
}

async function analyseOn(thread: Worker, files: Files, signal?: AbortSignal): Promise<Uint32Array[]> {
  // Posting a view would copy its whole underlying buffer.
  thread.postMessage(files.map(({ path, bytes }) => ({ path, bytes: new Uint8Array(bytes) })));
  return (await once(thread, 'message', { signal }))[0];
}
