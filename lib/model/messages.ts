export type Api = 'chat' | 'responses' | 'messages';

export interface Image {
  type: 'image';
  blob: string;
  mediaType: string;
  /** What the model and the reviewer know it by, such as its path. */
  name: string;
}

export type Part = { type: 'text'; text: string } | Image;

/** A string is short for one text part. */
export type Content = string | Part[];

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
  /** A hash of the prompt that it answered. */
  prefix?: string;
  /** The server had refused the native parts of the turns before it. */
  isRestart?: boolean;
  /** What the server counted of that prompt. */
  inputTokens?: number;
  /** About how many tokens the parts add to later prompts. */
  reasoningTokens?: number;
}

/** One round of a conversation: what the model said, and what it was told then. */
export interface Turn {
  text: string;
  calls: (ToolCall & { result: Content })[];
  native?: Native;
  remark?: Content;
}

export interface Prompt {
  system: string;
  user: Content;
  tools?: ToolSpec[];
  turns?: Turn[];
}

export interface TokenUsage {
  /** All of the prompt, with what was read from the cache or written to it. */
  input: number;
  cachedInput: number;
  cacheWrite?: number;
  /** With the reasoning. */
  output: number;
}

export interface Reply {
  text: string;
  calls: ToolCall[];
  native: Native;
  refusal: string;
  /** `unparsed` where the server could not read what its model wrote. The text is then the server's. */
  finishReason: string | null;
  /** How much the model wrote, its reasoning included. It is the estimate where no usage is reported. */
  writtenCharacters: number;
  /** The reasoning effort that was sent. */
  effort?: string;
  hasReasoned?: boolean;
  usage: TokenUsage | null;
  /** Whether the server began to answer, and so has charged for the prompt. */
  hasBegun: boolean;
  /** What the reviewer should know of the request, such as an image that was left out. */
  warnings?: string[];
  /** The answer as it came, where it is to be relayed. */
  raw?: { type: string; body: string };
}

export function partsOf(content: Content = ''): Part[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

export function textOf(content: Content = ''): string {
  return partsOf(content)
    .map((part) => (part.type === 'text' ? part.text : `[The image ${part.name}]`))
    .join('\n');
}

export function turnText({ text, calls, remark }: Turn): string {
  return [text, ...calls.flatMap((call) => [`${call.name} ${call.arguments}`, call.result]), remark]
    .map(textOf)
    .filter(Boolean)
    .join('\n\n');
}

export function promptText({ system, user, turns = [] }: Prompt): string {
  return [system, textOf(user), ...turns.map(turnText)].join('\n\n');
}

export function imagesIn({ user = '', turns = [] }: Partial<Prompt>): Image[] {
  return [user, ...turns.flatMap(({ calls, remark }) => [...calls.map(({ result }) => result), remark])]
    .flatMap((content) => partsOf(content))
    .filter((part) => part.type === 'image');
}
