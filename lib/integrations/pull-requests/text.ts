import type { Code, Issue, Plan } from '../../../contracts/content.ts';
import { SYSTEM_ACTOR } from '../../../contracts/events.ts';
import { gitRef } from '../../../contracts/fields.ts';
import { escapeReferences, inlineText } from '../../../contracts/markdown.ts';
import { accountOf } from '../../../contracts/summary.ts';
import { count, oneLine, shorten } from '../../../contracts/wording.ts';
import { BlockingError } from '../../system/errors.ts';
import { slugOf } from '../../system/slug.ts';
import { type Extent, previewChecks, previewEvidence, previewWork } from './previews.ts';
import { fillTemplate } from './pull-request-template.ts';

const COMMIT_WIDTH = 72;
const LISTED_CHARACTERS = 500;
const MAX_TITLE_LENGTH = 240;
/** The lowest limit of any forge. */
const MAX_BODY_LENGTH = 29_000;
const VERBS = { modify: 'Change', create: 'Add', delete: 'Delete', rename: 'Move a file to' };

export interface Published {
  taskId: string;
  taskUrl: string;
  revision: number;
  issue: Issue;
  /** Markdown that links the issue in its tracker. */
  issueLink: string;
  plan: Plan;
  code: Code;
  /** Of the revision. */
  author: string;
  approver: string;
  /** Whether anyone has given feedback since the plan was made, which may overrule its assumptions. */
  hasLaterFeedback?: boolean;
  /** Set where the forge is to get nothing that a model wrote. */
  linksOnly: boolean;
}

type Subject = Pick<Published, 'taskId' | 'issue'>;

function fill(template: string, fields: Record<string, string>): string {
  // With no key, also remove the brackets or separator around it.
  const fitted = fields.key ? template : template.replace(/[[(]\{key\}[\])] ?|\{key\}[-_: ]*/g, '');
  return fitted.replace(/\{(\w+)\}/g, (_, name) => fields[name] ?? '').trim();
}

export function titleOf(
  template: string,
  { taskId, issue }: Subject,
  length = MAX_TITLE_LENGTH,
  title = issue.title,
): string {
  const hasKey =
    !!issue.key && title.split(issue.key).some((after, index) => index > 0 && !/^\w/.test(after));
  const key = hasKey ? '' : (issue.key ?? '');
  const fields = { key, id: taskId, slug: slugOf(issue.title) };
  const room = Math.max(20, length - fill(template, { ...fields, title: '' }).length - 1);
  return fill(template, { ...fields, title: escapeReferences(shorten(title, room)) });
}

/** Keeps the key's case, so that Jira links the branch. With no key, the task's id makes the name unique. */
export function branchOf(template: string, { taskId, issue }: Subject): string {
  const key =
    issue.key
      ?.replace(/^.*#/, '')
      .replace(/[^\w-]+/g, '-')
      .replace(/^-+|-+$/g, '') ?? '';
  const slug = key ? slugOf(issue.title.replace(issue.key ?? '', '')) : taskId;
  const branch = fill(template, { key, id: taskId, slug, title: slug }).replace(/[-/]+$/, '');
  if (gitRef.safeParse(branch).success) return branch;
  throw new BlockingError(
    'settings',
    `publishing.branch gives "${branch}", which is not a valid branch name.`,
    'Fix it in hula.yml.',
  );
}

function wrap(text: string): string {
  const lines = oneLine(text).match(new RegExp(`\\S.{0,${COMMIT_WIDTH - 1}}(?= |$)|\\S+`, 'g'));
  // Forges read such a line as a trailer wherever it is.
  return lines?.join('\n').replace(/^([\w-]+-by|Hula-\w+):/gim, '"$1":') ?? '';
}

/** Paragraphs on what was done. The plan's summary stands in only where nothing says that the work departed from it. */
function describeWork({ plan, code, author }: Published): string[] {
  const notes = code.notes.split(/\n\s*\n/).filter((text) => text.trim());
  const isByHand = notes.length === 0 && author !== SYSTEM_ACTOR;
  // These two are asked to describe the whole change. The others speak of their last edits.
  if (notes.length > 0 && ['agent', 'external'].includes(code.strategy)) return notes;
  if (!isByHand && code.outsidePlan.length + code.untouched.length === 0) return [plan.summary, ...notes];

  const paths = shorten(code.files.map(({ path }) => path).join(', '), LISTED_CHARACTERS);
  const origin = isByHand ? `A patch by ${author}` : 'This departs from the approved plan';
  const account = isByHand ? accountOf(code) : undefined;
  return [...notes, `${origin}. It changes ${paths}.`, ...(account ? [account.join(': ')] : [])];
}

function sentencesOf(text: string): string[] {
  return text
    .split(/(?<!\b(?:e\.g|i\.e|vs))[.!]\s+|\n/)
    .map((sentence) => sentence.replace(/^[\s#*>-]+|[\s.!:*]+$/g, ''))
    .filter((sentence) => sentence.includes(' '));
}

/** What a further commit does: the first new thing that the model says of it, or else the files that it changes. */
export function describeFurtherCommit(
  { code, linksOnly }: Pick<Published, 'code' | 'linksOnly'>,
  pushedNotes: string,
): string {
  const old = sentencesOf(pushedNotes);
  const [said] = [code.notes, ...code.answers.map(({ text }) => text)]
    .flatMap(sentencesOf)
    .filter((sentence) => !old.includes(sentence));
  if (said && !linksOnly)
    return said.replace(/^I(?:'ve| have)? ([a-z])(?=\w+ed\b)/, (_, first) => first.toUpperCase());

  const [first, ...others] = (code.push ?? code).files;
  if (!first) return 'Restore the base';
  const verb = others.every(({ action }) => action === first.action) ? VERBS[first.action] : VERBS.modify;
  return `${verb} ${first.path}${others.length > 0 ? ` and ${count(others.length, 'other file')}` : ''}`;
}

/** `action` describes a follow-up commit on the branch. */
export function commitMessage(template: string, published: Published, action?: string): string {
  const { taskId, revision, issue, code, approver, linksOnly } = published;
  const subject = titleOf(template, published, COMMIT_WIDTH, action);
  const failing = code.checks.filter(({ status }) => status === 'failed').map(({ name }) => name);
  const paragraphs = [
    subject,
    action || subject === titleOf(template, published) ? '' : wrap(escapeReferences(issue.title)),
    ...(linksOnly ? [] : action ? [code.notes] : describeWork(published))
      .map((text) => wrap(escapeReferences(text)))
      .filter((text) => !action || !subject.endsWith(text.replace(/\.$/, ''))),
    // A recipe's checks have names that a model gave them.
    failing.length > 0
      ? wrap(`Approved with failing checks${linksOnly ? '' : `: ${failing.join(', ')}`}.`)
      : '',
    [`Approved-by: ${approver}`, `Hula-Task: ${taskId}`, `Hula-Revision: ${revision}`].join('\n'),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

export function approvalLine({ taskId, taskUrl, revision, approver }: Published): string {
  return `Revision ${revision} of HULA task [${taskId}](${taskUrl}), approved by ${inlineText(approver)}.`;
}

export function pullRequestBody(published: Published, template = ''): string {
  const { issueLink, code, linksOnly, taskUrl, revision } = published;
  const { summary, cause, assumptions, steps } = published.plan;
  const work = describeWork(published);
  // A reproduction served the coder, and may need files that nobody has.
  const kept = {
    cause: cause && { ...cause, reproduction: undefined },
    assumptions,
    hasLaterFeedback: published.hasLaterFeedback,
    steps: work[0] === summary ? steps : [],
  };
  const compose = (extent: Extent, form: string): string => {
    const parts = linksOnly
      ? { plan: `[Read the plan and the checks in HULA](${taskUrl}?revision=${revision})`, checks: '' }
      : {
          plan: previewWork(work, kept, extent),
          checks: [previewEvidence(code, extent), previewChecks(code, extent)].filter(Boolean).join('\n\n'),
        };
    return [fillTemplate(form, { issue: issueLink, ...parts }), '---', approvalLine(published)].join('\n\n');
  };

  const whole = compose({ entries: 200, characters: 2_000 }, template);
  return whole.length <= MAX_BODY_LENGTH
    ? whole
    : compose({ entries: 12, characters: 150 }, template.length < MAX_BODY_LENGTH / 3 ? template : '');
}
