import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, ContentBlock, Tool } from '@modelcontextprotocol/client';
import { describeImage, isTooLargeToShow, scaleDown } from '../attachments/images.ts';
import { redact, redactJson } from '../config/secrets.ts';
import type { Settings } from '../config/settings.ts';
import { clip } from '../system/clip.ts';
import { withServer } from './pool.ts';
import type { ServerTool } from './toolset.ts';

const KEPT_CHARACTERS = 1_000_000;
const MOST_IMAGES = 4;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|x-yaml|sql)\b/;

/** What a tool returned, redacted and bounded. */
export interface ToolResult {
  text: string;
  /** With `data` in base64. */
  images: { name: string; mediaType: string; data: string }[];
}

export async function callTool(
  settings: Settings,
  { server, tool, spec }: ServerTool,
  input: Record<string, unknown>,
  signal?: AbortSignal,
): Promise<ToolResult> {
  const definition = { name: tool, inputSchema: spec.parameters as Tool['inputSchema'] };
  const result = await withServer(settings, server, signal, (connection, limit) =>
    connection.callTool(definition, input, limit),
  );
  return readResult(settings, spec.name, result);
}

export async function readResult(
  settings: Settings,
  toolName: string,
  { content = [], structuredContent, isError }: CallToolResult,
): Promise<ToolResult> {
  const images: ToolResult['images'] = [];
  const addImage = async (data: string): Promise<string> => {
    if (images.length === MOST_IMAGES) return `[An image is left out: a result may have ${MOST_IMAGES}.]`;
    const image = await fitImage(Buffer.from(data, 'base64'));
    if (!image) return '[An image is left out: it is not a PNG, JPEG, GIF or WebP that can be read.]';
    images.push({ name: `${toolName} ${images.length + 1}`, ...image });
    return `[Image ${images.length}]`;
  };

  const texts = isError ? ['The tool reports an error:'] : [];
  for (const block of content) texts.push(await describe(block, addImage));
  // Servers are meant to repeat it as text, for older clients.
  if (structuredContent !== undefined && !texts.some((text) => isJsonOf(text, structuredContent)))
    texts.push(JSON.stringify(redactJson(structuredContent, settings), null, 1));

  // Model servers refuse half a surrogate pair.
  const text = redact(texts.join('\n\n'), settings).toWellFormed();
  return { text: text.trim() ? clip(text, KEPT_CHARACTERS) : 'The tool returned nothing.', images };
}

async function describe(block: ContentBlock, addImage: (data: string) => Promise<string>): Promise<string> {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
      return addImage(block.data);
    case 'audio':
      return '[Audio is left out.]';
    case 'resource_link':
      return `Link, not fetched: ${[block.uri, block.title ?? block.name, block.description].filter(Boolean).join(' | ')}`;
    case 'resource': {
      const { resource } = block;
      const { uri, mimeType = 'no known type' } = resource;
      if ('text' in resource) return `${uri}:\n${resource.text}`;
      if (TEXT_TYPE.test(mimeType)) return `${uri}:\n${Buffer.from(resource.blob, 'base64')}`;
      return `${uri}: ${mimeType.startsWith('image/') ? await addImage(resource.blob) : `[A file of ${mimeType} is left out.]`}`;
    }
  }
}

/** The bytes tell the type, since a model server refuses an image that is not what it is said to be. */
async function fitImage(bytes: Buffer): Promise<{ mediaType: string; data: string } | undefined> {
  const facts = describeImage(bytes);
  if (!facts) return undefined;
  if (!isTooLargeToShow(facts, bytes.length))
    return { mediaType: facts.type, data: bytes.toString('base64') };
  const scaled = await scaleDown(bytes).catch(() => undefined);
  return scaled && { mediaType: 'image/jpeg', data: scaled.toString('base64') };
}

function isJsonOf(text: string, value: unknown): boolean {
  try {
    return isDeepStrictEqual(JSON.parse(text), value);
  } catch {
    return false;
  }
}
