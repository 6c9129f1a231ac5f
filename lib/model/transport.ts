import { Agent, fetch as undiciFetch } from 'undici';

const agents = new Map<number, Agent>();

/** Node's own fetch gives up after five silent minutes, which a local model can spend on one prompt. */
function patientAgent(silenceMs: number): Agent {
  const agent = agents.get(silenceMs) ?? new Agent({ headersTimeout: silenceMs, bodyTimeout: silenceMs });
  agents.set(silenceMs, agent);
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

export function modelFetch(silenceMs: number): typeof fetch {
  return async (url, init) => {
    const options = { ...init, dispatcher: patientAgent(silenceMs) } as Parameters<typeof undiciFetch>[1];
    const response = (await undiciFetch(String(url), options)) as Response;
    if (response.ok) return response;
    return new Response(asSdkError(await response.text()) || null, {
      status: response.status,
      headers: [...response.headers],
    });
  };
}
