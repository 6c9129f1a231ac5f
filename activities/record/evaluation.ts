import { ApplicationFailure } from '@temporalio/activity';
import { closeTrial, openTrial, planTrials } from '../../lib/evaluation/runs.ts';
import { InputError } from '../../lib/system/errors.ts';
import { currentRun, type Dependencies } from '../wrap.ts';

/** An evaluation's writes to the database, which run as local activities. Its id is its workflow's. */
export function evaluationActivities({ store, readSettings }: Dependencies) {
  const id = (): string => currentRun().taskId;
  return {
    planTrials: (from: number) => planTrials(store, id(), from),
    async openTrial(number: number, taskId: string): Promise<string> {
      try {
        return await openTrial(store, readSettings(), id(), number, taskId);
      } catch (error) {
        throw error instanceof InputError ? ApplicationFailure.nonRetryable(error.message) : error;
      }
    },
    closeTrial: (number: number, taskId: string, hasTimedOut: boolean) =>
      closeTrial(store, id(), number, taskId, hasTimedOut),
    closeEvaluation: (reason: string | null) => store.evaluations.close(id(), reason),
  };
}
