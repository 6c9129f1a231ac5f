// All that differs between vendors within one protocol. A model's name gives the first guess, which also
// holds behind a gateway, and a server's refusal adds to it.
import { isOpenAi, type Model } from '../config/models.ts';

/** Parameters that a request can do without. The quirk of that name leaves one out. */
const OPTIONAL_PARAMETERS = [
  'temperature',
  'max_output_tokens',
  'max_completion_tokens',
  'max_tokens',
  'response_format',
  'prompt_cache_key',
  'reasoning_effort',
  'output_config',
  'include',
  'reasoning',
  'thinking',
  'stream_options',
  'stream',
] as const;

export const EFFORT_PARAMETERS = ['reasoning_effort', 'output_config', 'reasoning', 'thinking'] as const;

interface Rule {
  models?: RegExp;
  refusal?: RegExp;
  /** It is about one conversation, not about the server. */
  isTemporary?: boolean;
}

const RULES = {
  /** Reasoning from another account or another conversation is left out. */
  'stale-reasoning': {
    refusal:
      /encrypted.content (for item|could not)|invalid_encrypted_content|(invalid|corrupted|modified).{0,40}signature|signature.{0,40}(invalid|not valid|required)|blocks.{0,60}cannot be modified|of type 'reasoning' was provided without|required 'reasoning' item/i,
    isTemporary: true,
  },
  /** Claude thinks only if it has thought since the last message of a person. */
  'thinking-paused': {
    refusal: /must start with a thinking block|expected .thinking. or/i,
    isTemporary: true,
  },
  /** Claude before 4.6 takes a number of tokens to think with, and no effort. */
  'thinking-budget': {
    models: /claude-(3|(haiku|sonnet|opus)-4([-.][015]\b|-2025|$))/,
    refusal: /adaptive/i,
  },
  /** The model allows shorter replies than we ask for by default. */
  'short-replies': { refusal: /max_tokens/ },
  /** Claude signs its reasoning together with all that came before it. */
  'bound-reasoning': { models: /claude/ },
  /** Claude caches only up to a marked place. */
  'cache-markers': { models: /claude/ },
  'no-cache-markers': { refusal: /cache_control/ },
  /** These models reason only when they are asked to. */
  'asks-to-reason': { models: /claude|(^|\/)(gpt-([5-9]|\d\d\b(?!-turbo))|o\d)/ },
  /** OpenAI's models cannot both reason and call tools on Chat Completions. */
  'needs-responses': { refusal: /\/v1\/responses|responses api/i },
  /** A gateway has sent us to the Responses API, and does not serve it. */
  'no-responses': {},
  /** DeepSeek and Kimi want `reasoning_content` on every assistant message. */
  'reasoning-everywhere': {
    models: /deepseek|kimi/,
    refusal: /reasoning_content.{0,80}(passed back|missing)|missing.{0,20}reasoning_content/i,
  },
  /** Groq and others send their reasoning, and refuse to get it back. */
  'no-reasoning-back': {
    refusal:
      /messages.{0,120}\b(reasoning(_content|_details)?|thinking_blocks)\b.{0,60}(unsupported|not permitted|not allowed)/i,
  },
  /** Gemini wants a signature on the calls of each step. */
  'signed-calls': { models: /gemini/, refusal: /missing.{0,10}thought.signature/i },
  /** Mistral takes a user's message only after one of the assistant. */
  'strict-order': {
    models: /stral/,
    refusal: /unexpected role .user. after|roles must alternate|successive user/i,
  },
  'no-images': {
    refusal:
      /(not|n't) support.{0,30}(image|vision|multimodal)|(image|vision|multimodal).{0,50}(not|only) supported|unknown variant .image_url|not a multimodal|support image input|missing data required for image|at most 0 image|content must be a string/i,
  },
  /** The server takes images, but not one of these. */
  'bad-image': { refusal: /image/i, isTemporary: true },
} satisfies Record<string, Rule>;

export type Quirk = keyof typeof RULES | (typeof OPTIONAL_PARAMETERS)[number];
export type Quirks = ReadonlySet<Quirk>;

const rules = Object.entries(RULES) as [Quirk, Rule][];

/** What each server has taught this process, so that it adapts only once. */
const learnt = new Map<string, Quirk[]>();

function keyOf({ api, baseUrl, model, reasoningEffort, maxOutputTokens }: Model): string {
  return JSON.stringify([api, baseUrl, model, reasoningEffort, maxOutputTokens]);
}

export function quirksOf(model: Model): Set<Quirk> {
  const name = model.model.toLowerCase();
  const quirks = new Set(learnt.get(keyOf(model)));
  for (const [quirk, { models }] of rules) if (models?.test(name)) quirks.add(quirk);
  if (model.api !== 'chat' || isOpenAi(model.baseUrl)) quirks.add('asks-to-reason');
  if (model.api === 'messages') quirks.add('bound-reasoning');
  if (!model.images) quirks.add('no-images');
  return quirks;
}

export function isBlind(quirks: Quirks): boolean {
  return quirks.has('no-images') || quirks.has('bad-image');
}

/** Call it once a request has worked, so that a wrong guess is not kept. */
export function remember(model: Model, quirks: Quirks): void {
  const temporary = rules.filter(([, { isTemporary }]) => isTemporary).map(([quirk]) => quirk);
  learnt.set(
    keyOf(model),
    [...quirks].filter((quirk) => !temporary.includes(quirk) && (model.images || quirk !== 'no-images')),
  );
}

/** The quirks that a refusal may point to, the likeliest first. */
export function quirksNamedIn(refusal: string, parameter = ''): Quirk[] {
  return [
    ...rules.filter(([, rule]) => rule.refusal?.test(refusal)).map(([quirk]) => quirk),
    ...OPTIONAL_PARAMETERS.filter((name) => name === parameter.split('.')[0]),
    ...OPTIONAL_PARAMETERS.filter((name) => new RegExp(`\\b${name}\\b`).test(refusal)),
    // Ollama and Anthropic do not name the parameter.
    ...(/support (thinking|reasoning|the effort)/i.test(refusal) ? EFFORT_PARAMETERS : []),
    // It was not sent, so it is the model's own effort that does not go with tools.
    ...(parameter === 'reasoning_effort' ? (['needs-responses'] as const) : []),
  ];
}
