/**
 * Each kind of step has its own task queue, worker slots and time limit, so that no step waits behind
 * a slower kind. The names are the activities', as histories store them.
 */
export const STEP_KINDS = {
  prepareRepository: 'repository',
  takeGivenFiles: 'repository',
  retrieveFiles: 'repository',
  planFromFiles: 'repository',
  briefAgent: 'repository',
  normaliseCandidates: 'repository',

  localizeFiles: 'model',
  pickFromTree: 'model',
  pickFromOutlines: 'model',
  searchCode: 'model',
  generatePlan: 'model',
  generateCode: 'model',
  repairCode: 'model',
  chooseAction: 'model',
  writeReproducer: 'model',
  rankCandidates: 'model',
  proposeLessons: 'model',
  explainRevision: 'model',

  findSuspects: 'commands',
  takeAction: 'commands',
  runExternalAgent: 'commands',
  runChecks: 'commands',
  proveChange: 'commands',
  takeScreenshots: 'commands',
  testHunks: 'commands',
  warmUp: 'commands',
  diagnoseSetup: 'commands',
  testBase: 'commands',

  measureBase: 'short',
  checkEdit: 'short',
  concludeSetup: 'short',
  pushBranch: 'short',
  pushRevision: 'short',
  catchUp: 'short',
  openPullRequest: 'short',
  checkPullRequest: 'short',
  announce: 'short',
} as const;

export type StepName = keyof typeof STEP_KINDS;
export type StepKind = (typeof STEP_KINDS)[StepName];

/** The most that `timeLimits` may allow each kind. Temporal ends a step that outlives this. */
export const MAX_STEP_HOURS: Record<StepKind, number> = { short: 2, repository: 4, model: 6, commands: 12 };

/** Short steps share the queue of the workflows. */
export function queueOf(taskQueue: string, kind: StepKind): string {
  return kind === 'short' ? taskQueue : `${taskQueue}.${kind}`;
}
