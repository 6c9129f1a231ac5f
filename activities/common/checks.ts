import type { Finding } from '../../contracts/content.ts';
import type { StepInput } from '../../contracts/steps.ts';
import { describeFinding, describeResult, shorten } from '../../contracts/wording.ts';
import { knownOfBase } from '../../lib/checks/baseline.ts';
import { judgeBase } from '../../lib/checks/blame.ts';
import { listed } from '../../lib/checks/result.ts';
import { redact } from '../../lib/config/secrets.ts';
import type { WorkspaceContext } from '../../lib/environment/context.ts';
import type { CheckSpec } from '../../lib/environment/detect/project.ts';
import { InputError } from '../../lib/system/errors.ts';
import { openWorkspaceContext, type Step } from './step.ts';

const MOST_OLD = { tests: 20, others: 5 };
const OLD_FINDING_CHARACTERS = 200;

/** The checks that a change to these paths must pass, with what is known of them on the base. */
export async function describeChecks(step: Step, input: StepInput, paths: string[]): Promise<string> {
  try {
    const context = await openWorkspaceContext(step, input, paths);
    const { checks, services } = context.environment;
    const running = Object.keys(services).join(', ');
    return [
      ...checks.flatMap((check) => describeCheck(context, check)),
      ...(running ? [`Services that run on loopback, for the checks and any shell: ${running}`] : []),
    ].join('\n');
  } catch (error) {
    if (error instanceof InputError) return '';
    throw error;
  }
}

function describeCheck(context: WorkspaceContext, check: CheckSpec): string[] {
  const { name, run, folder } = check;
  const heading = `- ${name}: ${run}${folder === '.' ? '' : ` (run in ${folder})`}`;
  const base = knownOfBase(context, check);
  if (!base || base.status === 'passed') return [heading];

  const clean = (text: string): string => redact(text, context.settings);
  const judged = judgeBase(check, base);
  const notes = [
    ...(judged.status === 'skipped' ? [`On the base: ${clean(describeResult(judged))}`] : []),
    ...(judged.status === 'skipped' && judged.causes?.length
      ? ['That is for a person to fix, not for you.']
      : []),
    ...describeOldFindings(listed(base, base.findings, clean)),
  ];
  return [heading, ...notes.map((line) => `  ${line}`)];
}

export function describeOldFindings(findings: Finding[] = []): string[] {
  const shown = [
    ...findings.filter(({ test }) => test).slice(0, MOST_OLD.tests),
    ...findings.filter(({ test }) => !test).slice(0, MOST_OLD.others),
  ];
  if (shown.length === 0) return [];
  return [
    'These already fail on the base, without the change:',
    ...shown.map((finding) => `- ${shorten(describeFinding(finding), OLD_FINDING_CHARACTERS)}`),
    ...(findings.length > shown.length ? ['- and more'] : []),
  ];
}
