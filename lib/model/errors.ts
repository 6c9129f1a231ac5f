import { APIConnectionError, APIError } from 'openai';
import { oneLine, shorten } from '../../contracts/wording.ts';
import type { Model } from '../config/models.ts';
import { BlockingError, retryAfterMs, rootMessageOf, TransientError } from '../system/errors.ts';

export const OPTIONAL_PARAMETERS = [
  'reasoning_effort',
  'max_output_tokens',
  'max_completion_tokens',
  'max_tokens',
  'temperature',
  'response_format',
  'include',
  'stream_options',
  'stream',
] as const;
export type Parameter = (typeof OPTIONAL_PARAMETERS)[number];

export class PromptTooLong extends Error {
  /** The window in tokens, where the server names it. */
  readonly window: number | undefined;

  constructor(message: string, window: number | undefined) {
    super(message);
    this.window = window;
  }
}

export class ParameterRefused extends Error {
  readonly parameter: Parameter;

  constructor(message: string, parameter: Parameter) {
    super(message);
    this.parameter = parameter;
  }
}

/** The model, or the way that its server was started, does not allow tools. */
export class ToolsRefused extends BlockingError {}

const NO_TOOLS =
  /(not|n't) support (tool|function)|(tools?|function).{0,30}(not supported|unsupported|not enabled)|(unsupported|unknown|unrecognized|extra).{0,40}\btools\b|--enable-auto-tool-choice|--jinja|support tool use/i;
const TOO_LONG =
  /context.?(length|window|size)|prompt is too long|input token count|too many (input )?tokens|request too large|reduce the length/i;
const NAMED_WINDOW =
  /(?:maximum context length is|"n_ctx":|tokens >|tokens allowed \(|limit(?: of)?) ?(\d{4,})/i;
const NO_QUOTA =
  /insufficient_quota|credit.balance|spend_limit_exceeded|exceeded your current quota.*billing|insufficient (credits|balance)/i;

/** Maps a model server's error to the error class that decides what happens next. */
export function classifyFailure(error: unknown, model: Model, sent: Parameter[], hasTools: boolean): Error {
  const server = new URL(model.baseUrl).host;
  const outage = (message: string, waitMs?: number): TransientError =>
    new TransientError(
      'model-unavailable',
      `The model server at ${server} failed: ${message}`,
      'Check that it is up, and that OPENAI_BASE_URL is right.',
      waitMs,
    );
  if (!(error instanceof APIError) || error instanceof APIConnectionError)
    return outage(rootMessageOf(error));

  // An error inside a 200 has no status of its own, but often carries one as its code.
  const status = error.status ?? (Number(error.code) || undefined);
  const message = shorten(oneLine(error.message), 500);
  const everything = `${error.message} ${JSON.stringify(error.error ?? '')}`;
  const refused = (code: string, advice: string): BlockingError =>
    new BlockingError(code, `The model server at ${server} said: ${message}`, advice);

  if (status === 402 || NO_QUOTA.test(everything)) {
    return refused('model-quota', "Add credit or raise the account's limit, or resume with another model.");
  }
  if (status === 401 || status === 403 || /invalid_api_key|API key not valid/i.test(everything)) {
    return refused(
      'model-auth',
      `Check ${model.apiKeyEnv ?? 'OPENAI_API_KEY'} and its access to ${model.model}.`,
    );
  }
  if (status === 413 || TOO_LONG.test(everything)) {
    return new PromptTooLong(message, Number(NAMED_WINDOW.exec(everything)?.[1]) || undefined);
  }

  const parameter = sent.find(
    (name) => error.param === name || new RegExp(`\\b${name}\\b`).test(error.message),
  );
  if (parameter && (status === 400 || status === 422)) return new ParameterRefused(message, parameter);

  if (hasTools && (error.param === 'tools' || NO_TOOLS.test(everything))) {
    return new ToolsRefused(
      'model-rejected',
      `The model server at ${server} said: ${message}`,
      'Resume with a model that can call tools.',
    );
  }
  if (status === 404) {
    const advice = `Check HULA_MODEL (${model.model}) and OPENAI_BASE_URL, which usually ends in /v1.`;
    return refused('model-not-found', advice);
  }
  if (status === undefined || status >= 500 || [408, 409, 429].includes(status)) {
    return outage(message, retryAfterMs(error.headers));
  }
  return refused('model-rejected', "Fix the model's settings, or resume with another model.");
}
