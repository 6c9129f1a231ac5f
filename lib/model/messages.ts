export type Api = 'chat' | 'responses';

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them, which need not be JSON. */
  arguments: string;
}

/** Data that must be sent back with a reply, such as encrypted reasoning. Only the server that made it accepts it. */
export interface Native {
  source: string;
  parts: Record<string, unknown>[];
}

/** One round of a conversation: what the model said, and what it was told then. */
export interface Turn {
  text: string;
  calls: (ToolCall & { result: string })[];
  native?: Native;
  remark?: string;
}

export interface Prompt {
  system: string;
  user: string;
  tools?: ToolSpec[];
  turns?: Turn[];
}

export interface Reply {
  text: string;
  calls: ToolCall[];
  native: Native;
  refusal: string;
  finishReason: string | null;
  /** How much the model wrote, its reasoning included. It is the estimate where no usage is reported. */
  writtenCharacters: number;
  usage: { input: number; cachedInput: number; output: number } | null;
  /** Whether the server began to answer, and so has charged for the prompt. */
  hasBegun: boolean;
  /** The answer as it came, where it is to be relayed. */
  raw?: { type: string; body: string };
}

export function turnText({ text, calls, remark }: Turn): string {
  return [text, ...calls.flatMap((call) => [`${call.name} ${call.arguments}`, call.result]), remark]
    .filter(Boolean)
    .join('\n\n');
}

export function promptText({ system, user, turns = [] }: Prompt): string {
  return [system, user, ...turns.map(turnText)].join('\n\n');
}
