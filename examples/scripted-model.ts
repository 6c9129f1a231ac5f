import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { listen } from '../lib/system/ports.ts';

interface Message {
  content?: unknown;
  output?: string;
}

export interface ScriptedRequest {
  step: string;
  taskId: string;
  /** All of the messages, joined. */
  prompt: string;
  body: { model: string; stream?: boolean; messages?: Message[]; input?: Message[] } & Record<
    string,
    unknown
  >;
  headers: IncomingHttpHeaders;
}

export interface ScriptedCompletion {
  text?: string;
  calls?: { name: string; arguments: object | string }[];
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
      const prompt = (body.messages ?? body.input ?? []).map(textOf).join('\n\n');
      const asked = {
        step: String(headers['x-hula-step']),
        taskId: String(headers['x-hula-task']),
        prompt,
        body,
        headers,
      };

      const answer = await script(asked);
      if (typeof answer === 'function') answer(response);
      else
        (body.input ? sendResponse : sendCompletion)(
          response,
          asked,
          typeof answer === 'string' ? { text: answer } : answer,
        );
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

function textOf({ content, output }: Message): string {
  return Array.isArray(content)
    ? content.map((part) => part.text).join('\n')
    : String(content ?? output ?? '');
}

function partsOf({ body }: ScriptedRequest, { text = '', calls = [], promptTokens }: ScriptedCompletion) {
  const position = (body.messages ?? body.input)?.length;
  return {
    text,
    calls: calls.map(({ name, arguments: input }, index) => ({
      id: `call_${position}_${index}`,
      name,
      arguments: typeof input === 'string' ? input : JSON.stringify(input),
    })),
    tokensIn: promptTokens ?? Math.ceil(JSON.stringify(body.messages ?? body.input).length / 4),
    tokensOut: Math.ceil(text.length / 4),
  };
}

const inPieces = (text: string): string[] => text.match(/.{1,200}/gsu) ?? [];

function send(
  response: ServerResponse,
  { body }: ScriptedRequest,
  whole: object,
  events: object[],
  end = '',
): void {
  response.writeHead(200, { 'content-type': body.stream ? 'text/event-stream' : 'application/json' });
  response.end(
    body.stream
      ? events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('') + end
      : JSON.stringify(whole),
  );
}

function sendCompletion(
  response: ServerResponse,
  request: ScriptedRequest,
  completion: ScriptedCompletion,
): void {
  const { text, calls, tokensIn, tokensOut } = partsOf(request, completion);
  const finish_reason = completion.finishReason ?? (calls.length > 0 ? 'tool_calls' : 'stop');
  const usage = { prompt_tokens: tokensIn, completion_tokens: tokensOut };
  const tool_calls = calls.map(({ id, ...call }) => ({ id, type: 'function', function: call }));

  const deltas = [
    ...inPieces(text).map((content) => ({ content })),
    ...tool_calls.flatMap((call, index) => [
      { tool_calls: [{ ...call, index, function: { name: call.function.name, arguments: '' } }] },
      ...inPieces(call.function.arguments).map((piece) => ({
        tool_calls: [{ index, function: { arguments: piece } }],
      })),
    ]),
  ];
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ delta: {}, finish_reason }] },
    { choices: [], usage },
  ];
  send(
    response,
    request,
    { choices: [{ message: { content: text, tool_calls }, finish_reason }], usage },
    chunks,
    'data: [DONE]\n\n',
  );
}

function sendResponse(
  response: ServerResponse,
  request: ScriptedRequest,
  completion: ScriptedCompletion,
): void {
  const { text, calls, tokensIn, tokensOut } = partsOf(request, completion);
  const isCut = completion.finishReason === 'length';
  const output = [
    { type: 'reasoning', id: `rs_${request.body.input?.length}`, summary: [], encrypted_content: 'sealed' },
    ...(text
      ? [
          {
            type: 'message',
            id: 'msg',
            role: 'assistant',
            content: [{ type: 'output_text', text, annotations: [] }],
          },
        ]
      : []),
    ...calls.map(({ id, ...call }) => ({
      type: 'function_call',
      id: `fc_${id}`,
      call_id: id,
      status: 'completed',
      ...call,
    })),
  ];
  const whole = {
    status: isCut ? 'incomplete' : 'completed',
    incomplete_details: isCut ? { reason: 'max_output_tokens' } : null,
    output,
    usage: { input_tokens: tokensIn, output_tokens: tokensOut },
  };
  const events = output.flatMap((item, output_index) => [
    { type: 'response.output_item.added', output_index, item },
    ...inPieces(item.type === 'message' ? text : '').map((delta) => ({
      type: 'response.output_text.delta',
      item_id: item.id,
      delta,
    })),
    { type: 'response.output_item.done', output_index, item },
  ]);
  send(response, request, whole, [...events, { type: `response.${whole.status}`, response: whole }]);
}

export function editBlock(path: string, search: string, replace: string): string {
  const lines = [path, '```', '<<<<<<< SEARCH', search, '=======', replace, '>>>>>>> REPLACE', '```'];
  return `${lines.filter(Boolean).join('\n')}\n`;
}
