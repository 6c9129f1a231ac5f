import type { IncomingHttpHeaders, ServerResponse } from 'node:http';

interface Message {
  role?: string;
  content?: unknown;
  output?: string;
}

export interface ScriptedRequest {
  step: string;
  taskId: string;
  path: string;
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
  /** What the Responses and Messages APIs seal the reasoning with. */
  signature?: string;
  /** Further fields of the protocol's `usage`. */
  usage?: object;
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

const asEvent = (event: object): string =>
  `${'type' in event ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;

function send(
  response: ServerResponse,
  { body }: ScriptedRequest,
  whole: object,
  events: object[],
  end = '',
): void {
  response.writeHead(200, { 'content-type': body.stream ? 'text/event-stream' : 'application/json' });
  response.end(body.stream ? events.map(asEvent).join('') + end : JSON.stringify(whole));
}

function sendCompletion(
  response: ServerResponse,
  request: ScriptedRequest,
  completion: ScriptedCompletion,
): void {
  const { text, calls, tokensIn, tokensOut } = partsOf(request, completion);
  const finish_reason = completion.finishReason ?? (calls.length > 0 ? 'tool_calls' : 'stop');
  const usage = { prompt_tokens: tokensIn, completion_tokens: tokensOut, ...completion.usage };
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
    {
      type: 'reasoning',
      id: `rs_${request.body.input?.length}`,
      summary: [],
      encrypted_content: completion.signature ?? 'sealed',
    },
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
    id: `resp_${request.body.input?.length}`,
    status: isCut ? 'incomplete' : 'completed',
    incomplete_details: isCut ? { reason: 'max_output_tokens' } : null,
    output,
    usage: {
      input_tokens: tokensIn,
      output_tokens: tokensOut,
      total_tokens: tokensIn + tokensOut,
      ...completion.usage,
    },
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

function sendMessage(
  response: ServerResponse,
  request: ScriptedRequest,
  completion: ScriptedCompletion,
): void {
  const { text, calls, tokensIn, tokensOut } = partsOf(request, completion);
  const { signature, finishReason } = completion;
  const blocks = [
    ...(signature
      ? [
          {
            start: { type: 'thinking', thinking: '', signature: '' },
            whole: { thinking: 'Hm.', signature },
            deltas: [
              { type: 'thinking_delta', thinking: 'Hm.' },
              { type: 'signature_delta', signature },
            ],
          },
        ]
      : []),
    ...(text
      ? [
          {
            start: { type: 'text', text: '' },
            whole: { text },
            deltas: inPieces(text).map((piece) => ({ type: 'text_delta', text: piece })),
          },
        ]
      : []),
    ...calls.map(({ id, name, arguments: input }) => ({
      start: { type: 'tool_use', id, name, input: {} },
      whole: request.body.stream ? {} : { input: JSON.parse(input) },
      deltas: inPieces(input).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    })),
  ];
  const usage = { input_tokens: tokensIn, output_tokens: tokensOut, ...completion.usage };
  const stop_reason = finishReason === 'length' ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn';
  const id = `msg_${request.body.messages?.length}`;
  const message = { id, type: 'message', role: 'assistant', model: request.body.model };
  const content = blocks.map(({ start, whole }) => ({ ...start, ...whole }));

  send(response, request, { ...message, content, stop_reason, usage }, [
    { type: 'message_start', message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
    ...blocks.flatMap(({ start, deltas }, index) => [
      { type: 'content_block_start', index, content_block: start },
      { type: 'ping' },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: tokensOut } },
    { type: 'message_stop' },
  ]);
}

/** Answers in the protocol that the request came in. */
export function sendAnswer(
  response: ServerResponse,
  request: ScriptedRequest,
  completion: ScriptedCompletion,
): void {
  if (request.path.includes('/messages')) sendMessage(response, request, completion);
  else (request.body.input ? sendResponse : sendCompletion)(response, request, completion);
}
