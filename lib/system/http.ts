import { Agent, type Dispatcher, ProxyAgent, fetch as undiciFetch } from 'undici';

const USUAL_SILENCE_MS = 5 * 60_000;

const agents = new Map<string, Dispatcher>();

/** Node's own fetch knows no proxy, and gives up after five silent minutes, which a local model can spend on one prompt. */
export function send(
  url: string | URL,
  init: RequestInit | undefined,
  { proxy, silenceMs = USUAL_SILENCE_MS }: { proxy?: string; silenceMs?: number },
): Promise<Response> {
  const key = `${silenceMs} ${proxy}`;
  const timeouts = { headersTimeout: silenceMs, bodyTimeout: silenceMs };
  const dispatcher =
    agents.get(key) ?? (proxy ? new ProxyAgent({ ...timeouts, uri: proxy }) : new Agent(timeouts));
  agents.set(key, dispatcher);
  return undiciFetch(String(url), { ...init, dispatcher } as Parameters<
    typeof undiciFetch
  >[1]) as Promise<Response>;
}

/** The last bytes of an answer, so that none can fill the memory. */
export async function readEnd({ body }: Response, mostBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    while (size - (chunks[0]?.length ?? 0) >= mostBytes) size -= chunks.shift()?.length ?? 0;
  }
  return Buffer.concat(chunks).subarray(-mostBytes).toString('utf8');
}
