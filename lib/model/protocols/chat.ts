import { isOpenAi } from '../../config/models.ts';
import { type AssistantMessage, cachePoints, type LoadedPart, type Message } from '../conversation.ts';
import type { Quirk, Quirks } from '../quirks.ts';
import { readChat } from './chat-reader.ts';
import { openAiSdk } from './openai-sdk.ts';
import { CACHE_MARKER, dataUrl, hasImage, joinText, type Protocol, type RequestOptions } from './protocol.ts';

/** What Google documents for a call that its model did not make. */
const PLACEHOLDER_SIGNATURE = {
  extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } },
};
const FILLER: AssistantMessage = { role: 'assistant', text: 'Noted.', calls: [], native: [] };

/** A tool's message cannot hold an image, so the images of a step follow its results, as the user's. */
function moveImages(messages: Message[]): Message[] {
  let images: LoadedPart[] = [];
  return messages.flatMap((message, index): Message[] => {
    if (message.role !== 'tool') return [message];
    images.push(...message.parts.filter(({ type }) => type === 'image'));
    const result = { ...message, parts: message.parts.filter(({ type }) => type === 'text') };
    if (messages[index + 1]?.role === 'tool' || images.length === 0) return [result];

    const parts: LoadedPart[] = [{ type: 'text', text: 'The images of the results above:' }, ...images];
    images = [];
    return [result, { role: 'user', parts }];
  });
}

function alternate(messages: Message[]): Message[] {
  return messages.flatMap((message, index) =>
    message.role === 'user' && index > 0 && messages[index - 1]?.role !== 'assistant'
      ? [FILLER, message]
      : [message],
  );
}

/** The native parts of a reply here are the extra fields of its message, and then those of each call. */
function assistantMessage({ text, calls, native }: AssistantMessage, quirks: Quirks, blank: object): object {
  const [ofMessage = {}, ...ofCalls] = native;
  const isSigned = ofMessage.reasoning_details || ofCalls.some((extras) => extras.extra_content);
  const tool_calls = calls.map(({ id, name, arguments: input }, index) => ({
    ...(index === 0 && !isSigned && quirks.has('signed-calls') && PLACEHOLDER_SIGNATURE),
    ...ofCalls[index],
    id,
    type: 'function',
    function: { name, arguments: input },
  }));
  return {
    ...(!quirks.has('no-reasoning-back') && { ...blank, ...ofMessage }),
    role: 'assistant',
    content: text || null,
    ...(calls.length > 0 && { tool_calls }),
  };
}

function contentOf(parts: LoadedPart[], isList: boolean, isMarked: boolean): string | object[] {
  if (parts.length === 0 || !(isList || hasImage(parts))) return joinText(parts);
  return parts.map((part, index) => ({
    ...(part.type === 'text' ? part : { type: 'image_url', image_url: { url: dataUrl(part) } }),
    ...(isMarked && index === parts.length - 1 && CACHE_MARKER),
  }));
}

function chatMessages({ messages: given, tools, quirks }: RequestOptions): object[] {
  const messages = quirks.has('strict-order') ? alternate(moveImages(given)) : moveImages(given);
  const hasMarkers = !!tools && quirks.has('cache-markers') && !quirks.has('no-cache-markers');
  const marked = hasMarkers ? cachePoints(messages) : new Set();
  const wantsField =
    quirks.has('reasoning-everywhere') ||
    messages.some((message) => message.role === 'assistant' && message.native[0]?.reasoning_content);

  return messages.map((message) =>
    message.role === 'assistant'
      ? assistantMessage(message, quirks, wantsField ? { reasoning_content: '' } : {})
      : {
          role: message.role,
          ...(message.role === 'tool' && { tool_call_id: message.id }),
          content: contentOf(message.parts, hasMarkers, marked.has(message)),
        },
  );
}

/** Chat Completions, which nearly every server speaks. */
export const chat: Protocol = {
  title: 'Chat Completions',
  path: '/chat/completions',
  transport: openAiSdk,
  lastEvent: /\[DONE\]|"finish_reason": ?"/,
  reader: readChat,

  body(options) {
    const { model, system, tools, effort, cacheKey, wantsJson, quirks } = options;
    const capNames: Quirk[] = isOpenAi(model.baseUrl)
      ? ['max_completion_tokens', 'max_tokens']
      : ['max_tokens', 'max_completion_tokens'];
    return {
      messages: [{ role: 'system', content: system }, ...chatMessages(options)],
      tools: tools?.map((tool) => ({ type: 'function', function: tool })),
      stream: true,
      stream_options: quirks.has('stream') ? undefined : { include_usage: true },
      temperature: model.temperature,
      reasoning_effort: effort,
      prompt_cache_key: isOpenAi(model.baseUrl) ? cacheKey : undefined,
      response_format: wantsJson && model.jsonMode ? { type: 'json_object' } : undefined,
      [capNames.find((name) => !quirks.has(name)) ?? 'max_tokens']: model.maxOutputTokens,
    };
  },
};
