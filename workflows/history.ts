import { workflowInfo } from '@temporalio/workflow';

const LONG_HISTORY_EVENTS = 1_000;

export function historyIsLong(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength > LONG_HISTORY_EVENTS;
}
