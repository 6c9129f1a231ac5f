import { APIError } from 'openai';
import { z } from 'zod';
import type { Model } from '../config/models.ts';
import type { Parameter } from './errors.ts';
import type { Api, Prompt, Reply, Turn } from './messages.ts';

export interface RequestOptions {
  model: Model;
  prompt: Prompt;
  wantsJson: boolean;
  /** Parameters that this server is known to refuse. */
  refused: ReadonlySet<Parameter>;
}

/** One of the two ways to talk to a model server. */
export interface Protocol {
  path: string;
  /** Parameters with no value, and refused ones, are taken out afterwards. */
  body(options: RequestOptions): Record<string, unknown>;
  /** Adds an event of a stream, or a whole answer, to the reply. */
  absorb(piece: unknown, reply: Reply): void;
}

export const optionalText = z.string().nullish().catch(null);

export function sourceOf({ baseUrl, model }: Model, api: Api): string {
  return `${api} ${baseUrl} ${model}`;
}

export function nativeParts({ native }: Turn, source: string): Record<string, unknown>[] {
  return native?.source === source ? native.parts : [];
}

/** An error that came inside an HTTP 200. */
export function errorInAnswer(failure: unknown): APIError {
  return new APIError(
    undefined,
    typeof failure === 'object' && failure ? failure : { message: failure },
    undefined,
    undefined,
  );
}
