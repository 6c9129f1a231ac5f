import { toMilliseconds } from '../../../contracts/fields.ts';
import type { Model } from '../../config/models.ts';
import { send } from '../../system/http.ts';

const LONGEST_ERROR_BYTES = 1024 * 1024;
const LONGEST_CALL_MS = 60 * 60_000;

/** Reads a body until it ends or passes a size, and then hangs up. */
export async function readStart({ body }: Response, mostBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > mostBytes) break;
  }
  return Buffer.concat(chunks);
}

/** The SDKs read an error only as `{ error }`. Some servers wrap that in a list, and some leave it out. */
function asSdkError(body: string): string {
  try {
    const [first] = [JSON.parse(body)].flat();
    return JSON.stringify(first?.error ? first : { error: first });
  } catch {
    return body && JSON.stringify({ error: { message: body } });
  }
}

function modelFetch(silenceMs: number, proxy?: string): typeof fetch {
  return async (url, init) => {
    const response = await send(String(url), init, { proxy, silenceMs });
    if (response.ok) return response;
    const body = await readStart(response, LONGEST_ERROR_BYTES);
    return new Response(asSdkError(new TextDecoder().decode(body)) || null, {
      status: response.status,
      headers: [...response.headers],
    });
  };
}

/** What both SDKs take. Temporal does the retrying. */
export function clientOptions({ timeout, proxy }: Model) {
  return {
    maxRetries: 0,
    timeout: LONGEST_CALL_MS,
    logLevel: 'off' as const,
    fetch: modelFetch(toMilliseconds(timeout), proxy),
  };
}
