import { z } from 'zod';
import { oneLine, shorten } from '../../contracts/wording.ts';
import type { Model } from '../config/models.ts';
import { BlockingError, retryAfterMs, rootMessageOf, TransientError } from '../system/errors.ts';

/** An error inside a 200 has no status, so its code or type stands for one. */
const STATUSES: [RegExp, number][] = [
  [/rate_limit|too_many_requests|RESOURCE_EXHAUSTED/, 429],
  [/authentication|permission/, 401],
  [/^(invalid_|image_)|content_filter|_policy/, 400],
];

const word = z.union([z.string(), z.number()]).transform(String).optional().catch(undefined);
const bodySchema = z.object({
  message: word,
  code: word,
  type: word,
  param: word,
  metadata: z.object({ raw: z.unknown() }).optional().catch(undefined),
});

/** What a server has itself reported, as an HTTP error or inside an answer, in any protocol. */
export class ServerError extends Error {
  readonly status: number | undefined;
  readonly code: string | undefined;
  readonly parameter: string | undefined;
  /** The message, and all else that came with it. */
  readonly everything: string;
  readonly headers: Headers | undefined;

  constructor(body: unknown, status?: number, headers?: Headers) {
    const whole = typeof body === 'string' ? body : (JSON.stringify(body) ?? 'no reason given');
    const { message = whole, code, type, param, metadata } = bodySchema.safeParse(body).data ?? {};
    // OpenRouter puts the provider's own words under a generic message.
    const { raw } = metadata ?? {};
    const cause = raw && (typeof raw === 'string' ? raw : JSON.stringify(raw));
    super([status, message].filter(Boolean).join(' ') + (cause ? `: ${cause}` : ''));

    const named = STATUSES.find(([names]) => names.test(code ?? '') || names.test(type ?? ''))?.[1];
    this.status = status ?? (Number(code) || named);
    this.code = code;
    this.parameter = param;
    this.everything = `${this.message} ${whole}`;
    this.headers = headers;
  }
}

export class PromptTooLong extends Error {
  /** The window in tokens, where the server names it. */
  readonly window: number | undefined;

  constructor(message: string, window: number | undefined) {
    super(message);
    this.window = window;
  }
}

/** The model, or the way that its server was started, does not allow tools. */
export class ToolsRefused extends BlockingError {}

const NO_TOOLS =
  /(not|n't) support (tool|function)|(tools?|function).{0,30}(not supported|unsupported|not enabled)|(unsupported|unknown|unrecognized|extra).{0,40}\btools\b|--enable-auto-tool-choice|--jinja|support tool use/i;
const TOO_LONG =
  /context.?(length|window|size)|(prompt|input) is too long|(input|prompt) token count|too many (input )?tokens|request.too.large|reduce the length|maximum prompt length|exceeded model token limit|exceed context limit/i;
/** The one 429 that waiting cannot cure: OpenAI's, for a request that is larger than a minute's allowance. */
const OVERSIZED = /request too large/i;
const NAMED_WINDOW =
  /(?:maximum (?:context|prompt) length is|"n_ctx":|tokens >|tokens allowed \(|limit(?: of|:)?) ?(\d{4,})/i;
const NO_QUOTA =
  /insufficient_quota|credit.balance|spend_limit_exceeded|exceeded your current quota.*billing|insufficient (credits|balance)/i;
/** Gemini names a short wait even when the day's quota is spent, or the plan has none. */
const LASTING_QUOTA = /PerDay|limit: 0\b/;
const NAMED_WAIT =
  /(?:"retryDelay\\?": ?\\?"|(?:try again|retry) (?:in|after) )(?:(\d+)m(?=\d))?([\d.]+) ?(ms|s)/i;
const LONGEST_NAMED_WAIT_MS = 10 * 60_000;
const UNPARSED_CALL = /error parsing tool call|failed to parse (tool|input|JSON)|XML syntax error/i;

/** Whether the model has written a call that its own server could not read. */
export function isUnparsedCall(error: unknown): error is ServerError {
  if (!(error instanceof ServerError)) return false;
  // With a 400, it is our request that could not be parsed. Only Groq answers so for its model's call.
  return (
    error.code === 'tool_use_failed' || ((error.status ?? 500) >= 500 && UNPARSED_CALL.test(error.message))
  );
}

export function isTooLong({ status, everything }: ServerError): boolean {
  return status === 413 || (status === 429 ? OVERSIZED : TOO_LONG).test(everything);
}

function namedWaitMs(text: string): number | undefined {
  const [, minutes = 0, amount, unit] = NAMED_WAIT.exec(text) ?? [];
  const wait = Math.ceil(Number(minutes) * 60_000 + Number(amount) * (unit === 'ms' ? 1 : 1_000));
  return wait > 0 && wait <= LONGEST_NAMED_WAIT_MS ? wait : undefined;
}

/** The settings that name the server and the model, as the user has written them. */
function settingsOf({ profile }: Model): { address: string; name: string } {
  return profile
    ? { address: `the baseUrl of the profile ${profile}`, name: "the profile's model" }
    : { address: 'OPENAI_BASE_URL', name: "the model's name" };
}

function keyAdvice({ apiKey, apiKeyEnv, headers, model, profile }: Model): string {
  if (apiKey) return `Check ${apiKeyEnv} and its access to ${model}.`;
  if (apiKeyEnv) return `No key was sent. Set ${apiKeyEnv} in .env.`;
  return Object.keys(headers).length > 0
    ? `Check the headers of the profile ${profile}, or give it an apiKeyEnv.`
    : `No key was sent. Name its variable as apiKeyEnv in the profile ${profile}.`;
}

/** Maps a failed request to the error class that decides what happens next. */
export function classifyFailure(error: unknown, model: Model, api: string, hasTools: boolean): Error {
  const server = `The model server at ${new URL(model.baseUrl).host}`;
  const { address, name } = settingsOf(model);
  const checkServer = `Check that it is up, and that ${address} is right.`;
  if (!(error instanceof ServerError)) {
    const cause = rootMessageOf(error);
    const advice = /time(d )?out/i.test(cause)
      ? `${checkServer} If it is only slow, raise the timeout of the model's profile (${model.timeout}).`
      : checkServer;
    return new TransientError('model-unavailable', `${server} failed: ${cause}`, advice);
  }

  const { status, everything } = error;
  const message = shorten(oneLine(error.message), 500);
  const said = `${server} said: ${message}`;
  const named = LASTING_QUOTA.test(everything) ? undefined : namedWaitMs(everything);
  const waitMs = retryAfterMs(error.headers) ?? named;

  if (status === 402 || (NO_QUOTA.test(everything) && !(status === 429 && named))) {
    const advice = "Add credit or raise the account's limit, or resume with another model.";
    return new BlockingError('model-quota', said, advice);
  }
  if (status === 401 || status === 403 || /invalid_api_key|API key not valid/i.test(everything))
    return new BlockingError('model-auth', said, keyAdvice(model));
  if (isTooLong(error))
    return new PromptTooLong(message, Number(NAMED_WINDOW.exec(everything)?.[1]) || undefined);
  if (status === 429) {
    const advice =
      "Try again later, or raise the account's rate limit. With many tasks, set limits.modelCalls.";
    return new TransientError('model-unavailable', `${server} limits the rate: ${message}`, advice, waitMs);
  }
  if (hasTools && (error.parameter === 'tools' || NO_TOOLS.test(everything)))
    return new ToolsRefused('model-rejected', said, 'Resume with a model that can call tools.');
  if (status === 404) {
    const advice = `Check ${name} (${model.model}); that the server has the ${api} API, or else set api in a profile; and ${address}, which usually ends in /v1.`;
    return new BlockingError('model-not-found', said, advice);
  }
  if (status === undefined || status >= 500 || [408, 409].includes(status))
    return new TransientError(
      'model-unavailable',
      `${server} failed: ${message}`,
      `Try again later. ${checkServer}`,
      waitMs,
    );
  return new BlockingError(
    'model-rejected',
    said,
    /invalid_prompt|content_filter|_policy/.test(everything)
      ? 'Reword the issue or the feedback, or resume with another model.'
      : "Fix the model's settings, or resume with another model.",
  );
}
