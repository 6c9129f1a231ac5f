import { toMilliseconds } from '../../contracts/fields.ts';
import type { StepKind } from '../../contracts/step-kinds.ts';
import { elapsed } from '../../contracts/wording.ts';
import type { Config } from '../../lib/config/schema.ts';
import { BlockingError, TransientError } from '../../lib/system/errors.ts';
import type { Step } from './step.ts';

/** Unless it is set, the limit on commands leaves room for the limits of the single commands. */
function limitOf({ timeLimits, checks, strategies }: Config, kind: StepKind): number {
  const limit = timeLimits[kind];
  if (limit) return toMilliseconds(limit);
  return (
    20 * toMilliseconds(checks.timeout) +
    2 * toMilliseconds(checks.setupTimeout) +
    toMilliseconds(strategies.external.timeout)
  );
}

/** Aborts a step that outlasts its kind's limit, and does not wait for it: a step that hangs may ignore its signal. */
export async function withTimeLimit<T>(
  step: Step,
  kind: StepKind,
  work: (step: Step) => Promise<T>,
): Promise<T> {
  const limit = limitOf(step.settings.config, kind);
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const expired = new Promise<never>((_, reject) => {
    timer = setTimeout(
      () => {
        // Trying a long step again would only take as long again.
        const error = new (kind === 'short' ? TransientError : BlockingError)(
          'step-timeout',
          `A step was stopped at its time limit of ${elapsed(limit)}.`,
          `The timeline shows what it was doing. Fix what holds it up, or raise timeLimits.${kind} in hula.yml.`,
        );
        reject(error);
        controller.abort(error);
      },
      Math.min(limit, 2 ** 31 - 1),
    );
  });
  const signal = AbortSignal.any([step.signal, controller.signal]);
  return Promise.race([expired, work({ ...step, signal })]).finally(() => clearTimeout(timer));
}
