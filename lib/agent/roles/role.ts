import type { Tool } from '../tools/tool.ts';

/** What an agent is asked to do, as far as the loop cares. Its `submit` tool holds the schema of its result. */
export interface Role {
  tools: Tool[];
  /** A full conversation is summarised. SWE-agent instead collapses old results to a line as it goes. */
  history: 'summarised' | 'collapsed';
  /** A reply with no call counts as `submit` if it is a JSON object with one of these keys. */
  resultKeys: string[];
}
