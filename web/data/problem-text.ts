import type { Problem } from '../../contracts/api.ts';

/** What the page calls the API's fields. `#` stands for a place in a list. */
const LABELS: Record<string, string> = {
  repo: 'Repository',
  base: 'Base',
  issue: 'The issue',
  'issue.title': 'Title',
  'issue.description': 'Description',
  'issue.attachments': 'Attachments',
  attachments: 'Attachments',
  strategy: 'Strategy',
  model: 'Model',
  reviewers: 'Reviewers',
  'reviewers.#': 'Reviewer #',
  'budget.calls': 'Model calls',
  'budget.tokens': 'Tokens',
  'budget.minutes': 'Minutes of work',
  'budget.cost': 'Cost',
  feedback: 'Feedback',
  comments: 'Comments',
  'comments.#': 'Comment #',
  reason: 'Reason',
  files: 'Files',
  patch: 'The patch',
  checks: 'Checks',
  plan: 'The plan',
  'plan.summary': 'Approach',
  'plan.answer': 'Answer',
  'plan.cause': 'Cause',
  'plan.notes': 'Notes for the coder',
  'plan.understanding.issue': 'The issue',
  'plan.understanding.current': 'Today',
  'plan.understanding.intended': 'Intended',
  'plan.steps': 'Steps',
  'plan.steps.#': 'Step #',
  'plan.steps.#.path': 'The path of step #',
  'plan.steps.#.to': 'The new path of step #',
  'plan.criteria.#': 'Criterion #',
  'plan.assumptions.#': 'Assumption #',
  text: 'Rule',
  paths: 'Paths',
  'paths.#': 'Path #',
};

/** The label of the field, or else of the nearest one that holds it. */
function labelOf(field: string): string {
  const place = Number(/\.(\d+)/.exec(field)?.[1]) + 1;
  const names = field.replace(/\.\d+/g, '.#').split('.');
  const known = names
    .map((_, index) => names.slice(0, index + 1).join('.'))
    .findLast((name) => Object.hasOwn(LABELS, name));
  return LABELS[known ?? '']?.replace('#', String(place)) ?? field;
}

/** A problem in the page's words. The API's are written for programs and the command line. */
export function problemText({ code, detail }: Problem): string {
  if (code === 'repo-not-found') return `${detail.replace(/: .*/s, '')}. Check the address.`;
  return detail
    .replace(/(?<=^|; )[a-z]+(\.\w+)*(?=: )/g, labelOf)
    .replace(' with `edit`', '')
    .replace(/(?<=Send it again) with "id".*/, '.')
    .replace(/(?<= )(fatal|error): /g, '');
}
