import { z } from 'zod';
import type { ReasoningEffort } from '../../config/model-schema.ts';
import type { Model } from '../../config/models.ts';
import type { LoadedPart, Message } from '../conversation.ts';
import type { Reply, ToolSpec } from '../messages.ts';
import type { Quirks } from '../quirks.ts';

export interface RequestOptions {
  model: Model;
  system: string;
  messages: Message[];
  tools: ToolSpec[] | undefined;
  effort: ReasoningEffort | undefined;
  /** The same for requests that begin alike. */
  cacheKey: string;
  wantsJson: boolean;
  quirks: Quirks;
}

export interface Outgoing {
  path: string;
  body: object;
  headers: Record<string, string>;
  signal: AbortSignal | undefined;
}

/** A vendor's SDK. Both methods throw a `ServerError` for what the server itself reports. */
export interface Transport {
  post(model: Model, request: Outgoing): Promise<Response>;
  events(stream: Response): AsyncIterable<unknown>;
}

/** Fills one reply. */
export interface Reader {
  /** Takes an event of a stream, or a whole answer. */
  absorb(piece: unknown): void;
  /** Called when a stream has closed with no finish reason. Gives one if the reply is over all the same. */
  conclude?(ending: string): string | null;
}

/** One way to talk to a model server. */
export interface Protocol {
  title: string;
  /** From the server's `/v1`. */
  path: string;
  transport: Transport;
  /** Finds the event after which a client takes the reply as whole. */
  lastEvent: RegExp;
  /** Parameters with no value, and refused ones, are taken out afterwards. */
  body(options: RequestOptions): Record<string, unknown>;
  reader(reply: Reply): Reader;
}

export const optionalText = z.string().nullish().catch(null);
export const optionalCount = z.int().nonnegative().nullish().catch(null);

export const CACHE_MARKER = { cache_control: { type: 'ephemeral' } };

export function dataUrl({ mediaType, data }: LoadedPart & { type: 'image' }): string {
  return `data:${mediaType};base64,${data}`;
}

export function joinText(parts: LoadedPart[]): string {
  return parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
}

export function hasImage(parts: LoadedPart[]): boolean {
  return parts.some(({ type }) => type === 'image');
}
