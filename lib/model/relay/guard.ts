// A model server can search the web, fetch addresses and run code. None of that may become an agent's way out of its sandbox.
import { InputError } from '../../system/errors.ts';
import type { Api } from '../messages.ts';

type Item = Record<string, unknown>;

/** Parameters that would cost more than the budget counts, reach data stored in the account, or start the server's own tools. */
const WITHHELD = [
  ...['n', 'background', 'service_tier', 'speed', 'inference_geo', 'fallbacks', 'models', 'billing_policy'],
  ...['previous_response_id', 'conversation', 'prompt', 'thread', 'resumption'],
  ...['web_search_options', 'search_parameters', 'enable_search', 'plugins'],
];
const REFUSED = ['mcp_servers', 'container'];

/** Tools that the agent runs itself. Anthropic's plain tools have no type. */
const OWN_TOOL = /^(|function|custom|namespace|local_shell|apply_patch|(bash|text_editor|memory)_\d+)$/;

function itemsOf(value: unknown): Item[] {
  return [value].flat().filter((item): item is Item => typeof item === 'object' && item !== null);
}

function checkTools(tools: unknown): void {
  for (const { type = '', execution, allowed_callers, tools: inner } of itemsOf(tools)) {
    const isOwn = OWN_TOOL.test(String(type ?? '')) || (type === 'tool_search' && execution === 'client');
    const isCalledByServer = [allowed_callers ?? []].flat().some((caller) => caller !== 'direct');
    if (!isOwn || isCalledByServer)
      throw new InputError(
        `The request must have no tools that the server runs, such as ${type || 'code execution'}.`,
      );
    checkTools(inner);
  }
}

/** Tools can also be added in the middle of a conversation, and a part can name an address for the server to fetch. */
function checkParts(parts: unknown): void {
  for (const part of itemsOf(parts)) {
    const [source = {}] = itemsOf(part.source);
    const addresses = [
      part.image_url,
      part.video_url,
      part.audio_url,
      part.document_url,
      part.file_url,
      source.url,
    ]
      .concat(itemsOf(part.file).map((file) => file.file_data ?? file.file_id))
      .map((address) => itemsOf(address)[0]?.url ?? address);
    const isStored = part.type === 'item_reference' || part.file_id || source.file_id;
    if (isStored || addresses.some((address) => address && !String(address).startsWith('data:')))
      throw new InputError(
        'The request must hold its images and files, not name them for the server to fetch.',
      );

    checkTools([part.tools, ...itemsOf(part.tool).map(({ definition }) => definition)].flat());
    checkParts([part.content, part.output, source.content].flat());
  }
}

/** The body to send on. Throws if it asks for what an agent may not have. */
export function admit(api: Api, request: unknown): Item {
  if (typeof request !== 'object' || !request || Array.isArray(request))
    throw new InputError('The request must be a JSON object.');
  const body: Item = Object.fromEntries(Object.entries(request).filter(([name]) => !WITHHELD.includes(name)));
  const refused = REFUSED.find((name) => [body[name] ?? []].flat().length > 0);
  if (refused)
    throw new InputError(`The request must have no tools that the server runs, such as ${refused}.`);
  checkTools(body.tools);
  checkParts([body.messages, body.input, body.system, body.instructions].flat());

  if (api === 'chat' && body.stream) body.stream_options = { include_usage: true };
  if (api === 'responses') body.store = false;
  return body;
}
