import { Agent, type Dispatcher, ProxyAgent, fetch as undiciFetch } from 'undici';

const agents = new Map<string, Dispatcher>();

/** Node's own fetch knows no proxy, and gives up after five silent minutes, which a local model can spend on one prompt. */
function patientAgent(silenceMs: number, proxy: string | undefined): Dispatcher {
  const key = `${silenceMs} ${proxy}`;
  const patience = { headersTimeout: silenceMs, bodyTimeout: silenceMs };
  const agent =
    agents.get(key) ?? (proxy ? new ProxyAgent({ ...patience, uri: proxy }) : new Agent(patience));
  agents.set(key, agent);
  return agent;
}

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
    const options = { ...init, dispatcher: patientAgent(silenceMs, proxy) } as Parameters<
      typeof undiciFetch
    >[1];
    const response = (await undiciFetch(String(url), options)) as Response;
    if (response.ok) return response;
    return new Response(asSdkError(await response.text()) || null, {
      status: response.status,
      headers: [...response.headers],
    });
  };
}
