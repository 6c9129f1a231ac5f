import { count } from '../../contracts/wording.ts';
import {
  findModel,
  isAnthropic,
  type Model,
  modelNamesOf,
  NO_MODEL_ADVICE,
  requireModel,
} from '../../lib/config/models.ts';
import { redact } from '../../lib/config/secrets.ts';
import type { Settings } from '../../lib/config/settings.ts';
import { chargeFor } from '../../lib/model/budget.ts';
import { PromptTooLong, ToolsRefused } from '../../lib/model/errors.ts';
import { type Probe, probeModel } from '../../lib/model/probe.ts';
import { quirksOf } from '../../lib/model/quirks.ts';
import { effortOf, isEffortRefused } from '../../lib/model/request.ts';
import { findServedWindow } from '../../lib/model/served-window.ts';
import { BlockingError, messageOf } from '../../lib/system/errors.ts';
import type { Finding } from './finding.ts';

const TIMEOUT_MINUTES = 5;
const LISTING_MS = 10_000;
/** With less, an agent has little room beside its task. */
const SMALLEST_GOOD_WINDOW = 16_000;

type Verdict = Omit<Finding, 'name'>;
const ok = (detail: string): Verdict => ({ level: 'ok', detail });
const warning = (detail: string, fix: string): Verdict => ({ level: 'warning', detail, fix });

function set({ profile, model }: Model, setting: string): string {
  return `${setting} under models.${profile ?? model} in hula.yml`;
}

export function checkModelSetting(settings: Settings, wanted: string | null = null): Finding {
  const name = 'Model';
  try {
    const model = findModel(settings, wanted);
    if (model) return { name, level: 'ok', detail: `${model.model} at ${model.baseUrl}` };
    return { name, ...warning('none is configured, so tasks block after the files stage', NO_MODEL_ADVICE) };
  } catch (error) {
    if (!(error instanceof BlockingError)) throw error;
    return { name, level: 'error', detail: error.message, fix: error.blocked.advice };
  }
}

const isRefusal = (failure: unknown): boolean =>
  failure instanceof BlockingError && failure.blocked.code === 'model-rejected';

function checkTools(model: Model, { rounds, hasAnswered, failure }: Probe): Verdict | undefined {
  if (!model.tools) return ok('off, so code is written as edit blocks');
  if (hasAnswered) return ok('two rounds of calls, and the results were read');
  if (failure && !(failure instanceof ToolsRefused)) return undefined;
  const detail = failure
    ? messageOf(failure)
    : [
        'the model made no usable call',
        'the model did not act on the first result',
        'the model did not read the second result',
      ][rounds];
  return warning(
    `${detail}`,
    `Use a model that can call tools. vLLM needs --enable-auto-tool-choice and a --tool-call-parser, and llama.cpp --jinja. Or set ${set(model, 'tools: false')}.`,
  );
}

function checkReasoning(model: Model, { replies }: Probe): Verdict {
  const quirks = quirksOf(model);
  const wanted = effortOf(model, quirks);
  const { effort, warnings = [] } = replies[0] ?? {};
  const isOn = replies.some(({ hasReasoned, text }) => hasReasoned || text.includes('</think>'));
  if (warnings.some((text) => text.includes('maxOutputTokens')))
    return warning('off: maxOutputTokens leaves no room for it', `Raise ${set(model, 'maxOutputTokens')}.`);
  if (isEffortRefused(quirks) && !effort && (model.reasoningEffort || !isOn))
    return warning(
      `${isOn ? 'on, but' : 'off:'} the server refused the effort ${wanted}`,
      `Use a model that reasons, or set ${set(model, 'a reasoningEffort that this one takes')}.`,
    );
  if (isOn) return ok(effort ? `on, at effort ${effort}` : "on, at the model's own effort");
  if (wanted === 'none') return ok('off, as reasoningEffort says');
  return warning(
    effort ? `the effort ${effort} was sent, and no reasoning was reported` : 'none was reported',
    ['high', 'xhigh', 'max'].includes(effort ?? '')
      ? 'The model may not reason, or its server may hide it. vLLM needs a --reasoning-parser.'
      : `If the model can reason, set ${set(model, 'reasoningEffort: high')}. vLLM needs a --reasoning-parser.`,
  );
}

function checkCaching(model: Model, { replies }: Probe): Verdict | undefined {
  const shares = replies.slice(1).map(({ usage }) => (usage?.input ? usage.cachedInput / usage.input : 0));
  if (shares.length === 0) return undefined;
  const best = Math.round(100 * Math.max(...shares));
  if (best > 0) return ok(`${best}% of a prompt was read from the cache`);
  const detail = 'no cached tokens were reported';
  if (quirksOf(model).has('cache-markers') && model.api !== 'messages') {
    const cause = isAnthropic(model.baseUrl) ? ": Anthropic's OpenAI-style endpoint never caches" : '';
    return warning(
      detail + cause,
      `Claude then costs several times as much. Set ${set(model, 'api: messages')}.`,
    );
  }
  return warning(
    detail,
    'Long tasks may cost more. Some vendors cache only after a delay, so try again. Ollama caches and does not say so; vLLM says so with --enable-prompt-tokens-details.',
  );
}

function checkImages(model: Model, { hasSeen, replies, failure }: Probe): Verdict | undefined {
  if (!model.images) return ok('off, so the model and the reviewer are told of each one');
  if (hasSeen === undefined) return undefined;
  if (hasSeen) return ok('the model described one');
  if (failure && !isRefusal(failure)) return undefined;
  const isRefused = failure || replies.at(-1)?.warnings?.some((text) => text.includes('not shown'));
  return warning(
    isRefused ? 'the server refused one' : 'the server took one, and the model could not describe it',
    `Use a model that can see, or set ${set(model, 'images: false')}.`,
  );
}

async function checkWindow(model: Model, isGiven: boolean, { failure }: Probe): Promise<Verdict> {
  const { contextTokens, known } = model;
  const size = count(contextTokens, 'token');
  const enlarge =
    'Ollama takes a larger one from OLLAMA_CONTEXT_LENGTH, vLLM from --max-model-len, llama.cpp from -c.';
  const served = await findServedWindow(model, AbortSignal.timeout(LISTING_MS));
  const real = served ?? (failure instanceof PromptTooLong ? failure.window : known?.contextTokens);
  const fix = `Set ${set(model, `contextTokens: ${real ?? 'NUMBER'}`)}.`;

  if (failure instanceof PromptTooLong)
    return {
      level: 'error',
      detail: `a short prompt did not fit: ${failure.message}`,
      fix: `${enlarge} ${fix}`,
    };
  if (!real)
    return isGiven ? ok(`${size}, as contextTokens says`) : warning(`not known, so ${size} are assumed`, fix);
  if (real < contextTokens) {
    const detail = `the server has ${count(real, 'token')}, and HULA would send up to ${size}`;
    return warning(detail, real < SMALLEST_GOOD_WINDOW ? `${enlarge} ${fix}` : fix);
  }
  if (contextTokens < SMALLEST_GOOD_WINDOW)
    return warning(`${size}, which is small for an agent`, real > contextTokens ? fix : enlarge);
  return ok(real > contextTokens ? `${size}, of the model's ${count(real, 'token')}` : size);
}

function checkPrice(model: Model, { replies }: Probe): Verdict {
  if (!model.price && !model.known) return ok(`not known; to count cost, set ${set(model, 'price')}`);
  const source = model.price ? "the profile's" : "the vendor's list price";
  if (!replies.every(({ usage }) => usage))
    return ok(`${source}; the server counts no tokens, so costs are estimates`);
  const cost = replies.reduce((sum, { usage }) => sum + ((usage && chargeFor(model, usage).cost) ?? 0), 0);
  return ok(`${source}; this check cost ${cost.toFixed(4)}`);
}

async function checkModel(settings: Settings, name: string): Promise<Finding[]> {
  const finding = checkModelSetting(settings, name);
  if (finding.level !== 'ok') return [finding];

  const model = requireModel(settings, name);
  const signal = AbortSignal.timeout(TIMEOUT_MINUTES * 60_000);
  const probe = await probeModel(model, signal);
  const { failure, replies } = probe;
  if (failure && !(failure instanceof ToolsRefused || failure instanceof PromptTooLong)) {
    const cause = signal.aborted
      ? `it had not finished after ${TIMEOUT_MINUTES} minutes`
      : messageOf(failure);
    finding.level = 'error';
    const request =
      probe.hasSeen === undefined ? `request ${replies.length + 1}` : 'the request with an image';
    finding.detail += `, in ${request}: ${cause}`;
    if (failure instanceof BlockingError) finding.fix = failure.blocked.advice.replace(/, or resume.*/, '.');
    if (replies.length === 0) return [finding];
  }

  // Nothing else can be told from replies that are not whole.
  if (replies.some(({ finishReason }) => finishReason === 'length')) {
    const fix = `Raise ${set(model, 'maxOutputTokens')}. It has to cover the reasoning too.`;
    return [{ ...finding, level: 'error', detail: `${finding.detail}: a short reply was cut off`, fix }];
  }

  const isWindowGiven = !!settings.config.models[name]?.contextTokens;
  const verdicts = {
    Tools: checkTools(model, probe),
    Reasoning: replies.length > 0 ? checkReasoning(model, probe) : undefined,
    Caching: checkCaching(model, probe),
    Images: checkImages(model, probe),
    Window: await checkWindow(model, isWindowGiven, probe),
    Price: checkPrice(model, probe),
  };
  return [
    finding,
    ...Object.entries(verdicts).flatMap(([title, verdict]) =>
      verdict ? { name: title, model: model.model, ...verdict } : [],
    ),
  ];
}

/** Holds a real conversation with each model that a task with this one would call. */
export async function checkModels(settings: Settings, wanted: string | null): Promise<Finding[]> {
  const findings = await Promise.all(
    modelNamesOf(settings, wanted).map((name) => checkModel(settings, name)),
  );
  return findings.flat().map((finding) => ({ ...finding, detail: redact(finding.detail, settings) }));
}
