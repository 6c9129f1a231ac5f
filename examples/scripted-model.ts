import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { listen } from '../lib/system/ports.ts';

export interface ScriptedRequest {
  step: string;
  taskId: string;
  /** All of the messages, joined. */
  prompt: string;
  body: { model: string; stream?: boolean; messages: { content: string }[] } & Record<string, unknown>;
  headers: IncomingHttpHeaders;
}

export interface ScriptedCompletion {
  text: string;
  finishReason?: string;
  promptTokens?: number;
}

/** A reply's text, a reply with its details, or a function that writes the whole HTTP answer. */
export type ScriptedAnswer = string | ScriptedCompletion | ((response: ServerResponse) => void);
export type Script = (request: ScriptedRequest) => ScriptedAnswer | Promise<ScriptedAnswer>;

export interface ScriptedModel {
  url: string;
  stop(): Promise<void>;
}

/** An OpenAI-compatible server on loopback that answers from a script. It shows that HULA works, not that a model does. */
export async function startScriptedModel(script: Script): Promise<ScriptedModel> {
  const server = createServer(async (request, response) => {
    try {
      const body = (await json(request)) as ScriptedRequest['body'];
      const { headers } = request;
      const prompt = body.messages.map(({ content }) => content).join('\n\n');
      const asked = {
        step: String(headers['x-hula-step']),
        taskId: String(headers['x-hula-task']),
        prompt,
        body,
        headers,
      };

      const answer = await script(asked);
      if (typeof answer === 'function') answer(response);
      else sendCompletion(response, asked, typeof answer === 'string' ? { text: answer } : answer);
    } catch (error) {
      response.writeHead(400, { 'content-type': 'application/json' });
      response.end(
        JSON.stringify({ error: { message: error instanceof Error ? error.message : String(error) } }),
      );
    }
  });

  const port = await listen(server, 0, '127.0.0.1');
  return {
    url: `http://127.0.0.1:${port}/v1`,
    stop: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

function sendCompletion(
  response: ServerResponse,
  { prompt, body }: ScriptedRequest,
  completion: ScriptedCompletion,
): void {
  const { text, finishReason = 'stop', promptTokens = Math.ceil(prompt.length / 4) } = completion;
  const usage = { prompt_tokens: promptTokens, completion_tokens: Math.ceil(text.length / 4) };

  if (!body.stream) {
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(
      JSON.stringify({ choices: [{ message: { content: text }, finish_reason: finishReason }], usage }),
    );
    return;
  }

  const chunks = [
    ...(text.match(/.{1,200}/gsu) ?? []).map((content) => ({ choices: [{ delta: { content } }] })),
    { choices: [{ delta: {}, finish_reason: finishReason }] },
    { choices: [], usage },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const chunk of chunks) response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  response.end('data: [DONE]\n\n');
}

export function editBlock(path: string, search: string, replace: string): string {
  const lines = [path, '```', '<<<<<<< SEARCH', search, '=======', replace, '>>>>>>> REPLACE', '```'];
  return `${lines.filter(Boolean).join('\n')}\n`;
}
