import type { Code, Issue, Plan } from '../../contracts/content.ts';
import { defuse, inlineText } from '../../contracts/markdown.ts';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { type Extent, previewChecks, previewPlan } from './previews.ts';

const COMMIT_WIDTH = 72;
const LONGEST_TITLE = 250;
const LONGEST_BODY = 60_000;

export interface Published {
  taskId: string;
  taskUrl: string;
  revision: number;
  issue: Issue;
  plan: Plan;
  code: Code;
  approver: string;
}

export function titleOf({ key, title }: Issue, length = LONGEST_TITLE): string {
  const prefix = key && !title.includes(key) ? `${key}: ` : '';
  return prefix + defuse(shorten(title, Math.max(20, length - prefix.length)));
}

function wrap(text: string): string {
  const lines = oneLine(text).match(new RegExp(`\\S.{0,${COMMIT_WIDTH - 1}}(?= |$)|\\S+`, 'g'));
  return lines?.join('\n') ?? '';
}

export function commitMessage({ taskId, revision, issue, plan, code, approver }: Published): string {
  const subject = titleOf(issue, COMMIT_WIDTH);
  const failing = code.checks.filter(({ status }) => status === 'failed').map(({ name }) => name);
  const paragraphs = [
    subject,
    subject === titleOf(issue) ? '' : wrap(defuse(issue.title)),
    wrap(defuse(plan.summary)),
    failing.length > 0 ? wrap(`Approved with failing checks: ${failing.join(', ')}.`) : '',
    [`Approved-by: ${approver}`, `Hula-Task: ${taskId}`, `Hula-Revision: ${revision}`].join('\n'),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

export function pullRequestBody({ taskId, taskUrl, revision, plan, code, approver }: Published): string {
  const compose = (extent: Extent): string =>
    [
      '## Plan',
      previewPlan(plan, extent),
      '## Checks',
      previewChecks(code, extent),
      '---',
      `Revision ${revision} of HULA task [${taskId}](${taskUrl}), approved by ${inlineText(approver)}.`,
    ].join('\n\n');

  const whole = compose({ entries: 200, characters: 2_000 });
  return whole.length <= LONGEST_BODY ? whole : compose({ entries: 20, characters: 200 });
}
