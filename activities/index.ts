import { pollConnection } from '../lib/integrations/tickets/poll.ts';
import { readTicket } from '../lib/integrations/tickets/read-ticket.ts';
import { runChecks } from './check/checks.ts';
import { proveChange } from './check/reproduction.ts';
import { briefAgent, chooseAction } from './code/agent.ts';
import { takeAction } from './code/agent-actions.ts';
import { normaliseCandidates, rankCandidates, writeReproducer } from './code/candidates.ts';
import { writeCode } from './code/edit-blocks.ts';
import { runExternalAgent } from './code/external.ts';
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
import { checkEdit } from './review/edits.ts';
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
    announce: asActivity<void, boolean>(dependencies, sendNotifications, { isWaiting: true }),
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
