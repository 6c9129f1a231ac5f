import { measureBase, prepareRepository } from '../lib/stages/base.ts';
import { runChecks } from '../lib/stages/checks.ts';
import { writeCode } from '../lib/stages/code.ts';
import { checkEdit } from '../lib/stages/edits.ts';
import { localizeFiles } from '../lib/stages/files.ts';
import { generatePlan } from '../lib/stages/plan.ts';
import { checkPullRequest, openPullRequest, pushBranch } from '../lib/stages/publish.ts';
import { asActivity, type Dependencies } from './wrap.ts';

/** The names here are the ones that a task's history shows. */
export function stepActivities(dependencies: Dependencies) {
  return {
    prepareRepository: asActivity(dependencies, prepareRepository),
    measureBase: asActivity(dependencies, measureBase, { isWaiting: true }),
    localizeFiles: asActivity(dependencies, localizeFiles),
    generatePlan: asActivity(dependencies, generatePlan),
    generateCode: asActivity(dependencies, writeCode),
    repairCode: asActivity(dependencies, writeCode),
    runChecks: asActivity(dependencies, runChecks),
    checkEdit: asActivity(dependencies, checkEdit),
    pushBranch: asActivity(dependencies, pushBranch),
    openPullRequest: asActivity(dependencies, openPullRequest),
    checkPullRequest: asActivity(dependencies, checkPullRequest, { isWaiting: true }),
  };
}
