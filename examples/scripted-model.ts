import { createServer, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { listen } from '../lib/system/ports.ts';
import { type ScriptedCompletion, type ScriptedRequest, sendAnswer } from './scripted-protocols.ts';

export type { ScriptedCompletion, ScriptedRequest };

/** A reply's text, a reply with its details, or a function that writes the whole HTTP answer. */
export type ScriptedAnswer = string | ScriptedCompletion | ((response: ServerResponse) => void);
export type Script = (request: ScriptedRequest) => ScriptedAnswer | Promise<ScriptedAnswer>;

export interface ScriptedModel {
  url: string;
  stop(): Promise<void>;
}

/** A model server on loopback that answers from a script, in all three protocols. It shows that HULA works, not that a model does. */
export async function startScriptedModel(script: Script): Promise<ScriptedModel> {
  const server = createServer(async (request, response) => {
    try {
      const body = (await json(request)) as ScriptedRequest['body'];
      const { headers, url: path = '' } = request;
      const prompt = textOf([body.system, body.messages ?? body.input].flat(), '\n\n');
      const asked = {
        step: String(headers['x-hula-step']),
        taskId: String(headers['x-hula-task']),
        path,
        prompt,
        body,
        headers,
      };

      const answer = await script(asked);
      if (typeof answer === 'function') answer(response);
      else sendAnswer(response, asked, typeof answer === 'string' ? { text: answer } : answer);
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

function textOf(value: unknown, separator = '\n'): string {
  if (Array.isArray(value))
    return value
      .filter(Boolean)
      .map((item) => textOf(item))
      .join(separator);
  if (typeof value !== 'object' || !value) return String(value ?? '');
  const { content, output, text } = value as Record<string, unknown>;
  return textOf(content ?? output ?? text);
}

export function editBlock(path: string, search: string, replace: string): string {
  const lines = [path, '```', '<<<<<<< SEARCH', search, '=======', replace, '>>>>>>> REPLACE', '```'];
  return `${lines.filter(Boolean).join('\n')}\n`;
}
