import { calcPrice } from '@pydantic/genai-prices';
import type { Budget, Usage } from '../../contracts/task.ts';
import { count } from '../../contracts/wording.ts';
import type { Model } from '../config/models.ts';
import type { Charge } from '../store/ledger.ts';
import { BlockingError } from '../system/errors.ts';
import type { TokenUsage } from './messages.ts';

function costOf({ price, known, model }: Model, usage: TokenUsage): number | null {
  // Gateways have reported more cached tokens than the prompt has.
  const cachedInput = Math.min(usage.cachedInput, usage.input);
  const cacheWrite = Math.min(usage.cacheWrite ?? 0, usage.input - cachedInput);
  if (price) {
    const millionths =
      (usage.input - cachedInput - cacheWrite) * price.input +
      cachedInput * (price.cachedInput ?? price.input) +
      cacheWrite * (price.cacheWrite ?? price.input) +
      usage.output * price.output;
    return millionths / 1e6;
  }
  const tokens = {
    input_tokens: usage.input,
    cache_read_tokens: cachedInput,
    cache_write_tokens: cacheWrite,
    output_tokens: usage.output,
  };
  return (known && calcPrice(tokens, model, { providerId: known.vendor })?.total_price) ?? null;
}

export function chargeFor(model: Model, usage: TokenUsage): Charge {
  return { inputTokens: usage.input, outputTokens: usage.output, cost: costOf(model, usage) };
}

/** Blocks unless the next call's prompt fits in what is left. Its reply may still go over. */
export function requireBudget(budget: Partial<Budget>, usage: Usage, next: Charge, code = 'budget'): void {
  const spent = (Object.keys(budget) as (keyof Budget)[]).filter((limit) => {
    const needed = { calls: 1, tokens: next.inputTokens, cost: next.cost ?? 0, minutes: 0 }[limit];
    return (usage[limit] ?? 0) + needed > (budget[limit] ?? Number.POSITIVE_INFINITY);
  });
  if (spent.length === 0) return;

  const figures = spent.map((limit) => `${limit}: ${usage[limit] ?? 0} used of ${budget[limit]}`);
  const error = new BlockingError(
    code,
    `The budget does not cover the next model call (${figures.join('; ')}).`,
    `Raise the limit on ${spent.join(' and ')} as you resume.`,
  );
  error.blocked.suggestedBudget = Object.fromEntries(
    spent.map((limit) => [limit, 2 * Math.max(budget[limit] ?? 0, usage[limit] ?? 0)]),
  );
  throw error;
}

export function minutesSpent({ minutes }: Budget): BlockingError {
  const error = new BlockingError(
    'budget',
    `The task's ${count(minutes, 'minute')} of work ran out during a model call, which was stopped.`,
    'Raise the limit on minutes as you resume.',
  );
  error.blocked.suggestedBudget = { minutes: 2 * minutes };
  return error;
}
