import { briefAgent, chooseAction } from '../lib/stages/agent.ts';
import { takeAction } from '../lib/stages/agent-actions.ts';
import { announce } from '../lib/stages/announce.ts';
import { measureBase, prepareRepository } from '../lib/stages/base.ts';
import { readRepositories } from '../lib/stages/by-hand.ts';
import { normaliseCandidates, rankCandidates, writeReproducer } from '../lib/stages/candidates.ts';
import { catchUp } from '../lib/stages/catch-up.ts';
import { runChecks } from '../lib/stages/checks.ts';
import { writeCode } from '../lib/stages/code.ts';
import { findSuspects, searchCode } from '../lib/stages/code-search.ts';
import { checkEdit } from '../lib/stages/edits.ts';
import { runExternalAgent } from '../lib/stages/external.ts';
import { localizeFiles } from '../lib/stages/files.ts';
import { checkPullRequest } from '../lib/stages/follow.ts';
import { pickFromOutlines, pickFromTree } from '../lib/stages/narrowing.ts';
import { generatePlan } from '../lib/stages/plan.ts';
import { openPullRequest, pushBranch, pushRevision } from '../lib/stages/publish.ts';
import { proveChange } from '../lib/stages/reproduction.ts';
import { planFromFiles, retrieveFiles, takeGivenFiles } from '../lib/stages/retrieval.ts';
import { pollConnection } from '../lib/tickets/poll.ts';
import { readTicket } from '../lib/tickets/read-ticket.ts';
import { asActivity, asConnectionActivity, type Dependencies } from './wrap.ts';

/** The names here are the ones that a task's history shows. */
export function stepActivities(dependencies: Dependencies) {
  return {
    prepareRepository: asActivity(dependencies, prepareRepository),
    measureBase: asActivity(dependencies, measureBase, { isWaiting: true }),
    localizeFiles: asActivity(dependencies, localizeFiles),
    takeGivenFiles: asActivity(dependencies, takeGivenFiles),
    retrieveFiles: asActivity(dependencies, retrieveFiles),
    pickFromTree: asActivity(dependencies, pickFromTree),
    pickFromOutlines: asActivity(dependencies, pickFromOutlines),
    findSuspects: asActivity(dependencies, findSuspects),
    searchCode: asActivity(dependencies, searchCode),
    planFromFiles: asActivity(dependencies, planFromFiles),
    generatePlan: asActivity(dependencies, generatePlan),
    generateCode: asActivity(dependencies, writeCode),
    repairCode: asActivity(dependencies, writeCode),
    briefAgent: asActivity(dependencies, briefAgent),
    chooseAction: asActivity(dependencies, chooseAction),
    takeAction: asActivity(dependencies, takeAction),
    runExternalAgent: asActivity(dependencies, runExternalAgent),
    writeReproducer: asActivity(dependencies, writeReproducer),
    normaliseCandidates: asActivity(dependencies, normaliseCandidates),
    rankCandidates: asActivity(dependencies, rankCandidates),
    runChecks: asActivity(dependencies, runChecks),
    proveChange: asActivity(dependencies, proveChange),
    checkEdit: asActivity(dependencies, checkEdit),
    pushBranch: asActivity(dependencies, pushBranch),
    catchUp: asActivity(dependencies, catchUp),
    pushRevision: asActivity(dependencies, pushRevision),
    announce: asActivity<void, boolean>(dependencies, announce, { isWaiting: true }),
    openPullRequest: asActivity(dependencies, openPullRequest),
    checkPullRequest: asActivity(dependencies, checkPullRequest, { isWaiting: true }),
  };
}

export function connectionActivities(dependencies: Dependencies) {
  return {
    pollConnection: asConnectionActivity(dependencies, pollConnection),
    readTicket: asConnectionActivity(dependencies, readTicket),
    readRepositories: asConnectionActivity(dependencies, readRepositories),
  };
}
