import { send } from '../system/http.ts';

/** The SDK reads an error only as `{ error }`. Some servers wrap that in a list, and some leave it out. */
function asSdkError(body: string): string {
  try {
    const [first] = [JSON.parse(body)].flat();
    return JSON.stringify(first?.error ? first : { error: first });
  } catch {
    return body;
  }
}

export function modelFetch(silenceMs: number, proxy?: string): typeof fetch {
  return async (url, init) => {
    const response = await send(String(url), init, { proxy, silenceMs });
    if (response.ok) return response;
    return new Response(asSdkError(await response.text()) || null, {
      status: response.status,
      headers: [...response.headers],
    });
  };
}
