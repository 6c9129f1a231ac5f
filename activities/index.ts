import type { StepName } from '../contracts/step-kinds.ts';
import { closeTrial, openTrial, planTrials } from '../lib/evaluation/runs.ts';
import { pollConnection } from '../lib/integrations/tickets/poll.ts';
import { readTicket } from '../lib/integrations/tickets/read-ticket.ts';
import { briefAgent } from './agent/brief.ts';
import { chooseAction, takeAction } from './agent/steps.ts';
import { testBase } from './check/base.ts';
import { runChecks } from './check/checks.ts';
import { testHunks } from './check/hunks.ts';
import { proveChange } from './check/reproduction.ts';
import { takeScreenshots } from './check/screenshots.ts';
import { warmUp } from './check/warm-up.ts';
import { normaliseCandidates, rankCandidates, writeReproducer } from './code/candidates.ts';
import { writeCode } from './code/edit-blocks.ts';
import { runExternalAgent } from './code/external.ts';
import { closeGroup, noteOnGroup, openPart, readGroup } from './group/advance.ts';
import { announceGroup } from './group/announce.ts';
import { takeGroupCommand } from './group/commands.ts';
import { proposeLessons } from './lessons/propose.ts';
import { measureBase, prepareRepository } from './localize/base.ts';
import { findSuspects, searchCode } from './localize/code-search.ts';
import { pickFromOutlines, pickFromTree } from './localize/narrowing.ts';
import { planFromFiles, retrieveFiles, takeGivenFiles } from './localize/retrieval.ts';
import { localizeFiles } from './localize/shortlist.ts';
import { sendNotifications } from './notify/channels.ts';
import { generatePlan } from './plan/plan.ts';
import { readRepositories } from './publish/by-hand.ts';
import { catchUp } from './publish/catch-up.ts';
import { checkPullRequest } from './publish/follow.ts';
import { openPullRequest, pushBranch, pushRevision } from './publish/publish.ts';
import { isBaseCurrent } from './record/base.ts';
import { findNewerProgress, openTask, recordProgress, takePlace } from './record/task.ts';
import { checkEdit } from './review/edits.ts';
import { explainRevision } from './review/explain.ts';
import { saveRevision } from './review/revisions.ts';
import { concludeSetup, diagnoseSetup } from './setup/steps.ts';
import { asConnectionActivity, asRecord, asStep, type Dependencies, runOutside } from './wrap.ts';

/** The names here are the ones that a task's history shows. */
export function stepActivities(dependencies: Dependencies) {
  return {
    prepareRepository: asStep(dependencies, prepareRepository),
    measureBase: asStep(dependencies, measureBase, { isBackground: true }),
    localizeFiles: asStep(dependencies, localizeFiles),
    takeGivenFiles: asStep(dependencies, takeGivenFiles),
    retrieveFiles: asStep(dependencies, retrieveFiles),
    pickFromTree: asStep(dependencies, pickFromTree),
    pickFromOutlines: asStep(dependencies, pickFromOutlines),
    findSuspects: asStep(dependencies, findSuspects),
    searchCode: asStep(dependencies, searchCode),
    planFromFiles: asStep(dependencies, planFromFiles),
    generatePlan: asStep(dependencies, generatePlan),
    generateCode: asStep(dependencies, writeCode),
    repairCode: asStep(dependencies, writeCode),
    briefAgent: asStep(dependencies, briefAgent),
    chooseAction: asStep(dependencies, chooseAction),
    takeAction: asStep(dependencies, takeAction),
    runExternalAgent: asStep(dependencies, runExternalAgent),
    writeReproducer: asStep(dependencies, writeReproducer),
    normaliseCandidates: asStep(dependencies, normaliseCandidates),
    rankCandidates: asStep(dependencies, rankCandidates),
    runChecks: asStep(dependencies, runChecks),
    proveChange: asStep(dependencies, proveChange),
    takeScreenshots: asStep(dependencies, takeScreenshots),
    testHunks: asStep(dependencies, testHunks),
    warmUp: asStep(dependencies, warmUp, { isBackground: true }),
    testBase: asStep(dependencies, testBase),
    diagnoseSetup: asStep(dependencies, diagnoseSetup),
    concludeSetup: asStep(dependencies, concludeSetup),
    explainRevision: asStep(dependencies, explainRevision),
    checkEdit: asStep(dependencies, checkEdit),
    pushBranch: asStep(dependencies, pushBranch),
    catchUp: asStep(dependencies, catchUp),
    pushRevision: asStep(dependencies, pushRevision),
    announce: asStep<void, boolean>(dependencies, sendNotifications, { isBackground: true }),
    openPullRequest: asStep(dependencies, openPullRequest),
    checkPullRequest: asStep(dependencies, checkPullRequest, { isBackground: true }),
    proposeLessons: asStep(dependencies, proposeLessons),
  } satisfies Record<StepName, unknown>;
}

export function recordActivities(dependencies: Dependencies) {
  return {
    openTask: asRecord(dependencies, openTask),
    takePlace: asRecord(dependencies, takePlace),
    saveRevision: asRecord(dependencies, saveRevision),
    recordProgress: asRecord(dependencies, recordProgress),
    isBaseCurrent: asRecord(dependencies, isBaseCurrent),
    findNewerProgress: asRecord(dependencies, findNewerProgress),
  };
}

export function evaluationActivities(dependencies: Dependencies) {
  return {
    planTrials: asRecord(dependencies, ({ store, id }, from: number) => planTrials(store, id, from)),
    openTrial: asRecord(dependencies, async ({ store, readSettings, id }, number: number, taskId: string) =>
      openTrial(store, readSettings(), id, number, taskId),
    ),
    closeTrial: asRecord(
      dependencies,
      ({ store, id }, number: number, taskId: string, hasTimedOut: boolean) =>
        closeTrial(store, id, number, taskId, hasTimedOut),
    ),
    closeEvaluation: asRecord(dependencies, ({ store, id }, reason: string | null) =>
      store.evaluations.close(id, reason),
    ),
  };
}

export function groupActivities(dependencies: Dependencies) {
  return {
    readGroup: asRecord(dependencies, readGroup),
    openPart: asRecord(dependencies, openPart),
    takeGroupCommand: asRecord(dependencies, takeGroupCommand),
    noteOnGroup: asRecord(dependencies, noteOnGroup),
    closeGroup: asRecord(dependencies, closeGroup),
    announceGroup: () => runOutside(dependencies, announceGroup),
  };
}

export function connectionActivities(dependencies: Dependencies) {
  return {
    pollConnection: asConnectionActivity(dependencies, pollConnection),
    readTicket: asConnectionActivity(dependencies, readTicket),
    readRepositories: asConnectionActivity(dependencies, readRepositories),
  };
}
