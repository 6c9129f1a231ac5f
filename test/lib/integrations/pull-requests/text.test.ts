import { expect, test } from 'vitest';
import { escapeReferences } from '../../../../contracts/markdown.ts';
import { fillTemplate } from '../../../../lib/integrations/pull-requests/pull-request-template.ts';
import { branchOf, titleOf } from '../../../../lib/integrations/pull-requests/text.ts';

test.each([
  ['PAY-12', 'hula/PAY-12-ask-team', '[PAY-12] Ask `@team`'],
  ['team/app#12', 'hula/12-ask-team', '[team/app#12] Ask `@team`'],
  ['a..b ~', 'hula/a-b-ask-team', '[a..b ~] Ask `@team`'],
  [undefined, 'hula/the-id', 'Ask `@team`'],
])('the key %s gives the branch %s', (key, branch, title) => {
  const subject = { taskId: 'the-id', issue: { key, title: 'Ask @team' } };
  expect([branchOf('hula/{key}-{slug}', subject), titleOf('[{key}] {title}', subject)]).toEqual([
    branch,
    title,
  ]);
});

test('a key that only begins another is added to the title', () => {
  expect(titleOf('{key}: {title}', { issue: { key: 'PAY-1', title: 'After PAY-12' } })).toBe(
    'PAY-1: After PAY-12',
  );
});

test.each([
  ['Fixes PAY-7 #done', 'Fixes `PAY-7` `#done`'],
  ['Ask @"a b"', 'Ask `@"a b"`'],
  ['a `@all b', "a '`@all` b"],
  ['See https://a.test/b/-/work_items/7', 'See `https://a.test/b/-/work_items/7`'],
])('in a commit message, %j is escaped', (text, escaped) => expect(escapeReferences(text)).toBe(escaped));

test("a repository's template is filled in, and its boxes stay empty", () => {
  const template =
    '<!--\n# Summary\n-->\n## Type of change\n- [ ] Fix\n## Description\n## How was it tested?\n';
  expect(fillTemplate(template, { issue: 'Closes #1', plan: 'PLAN $&', checks: 'CHECKS' })).toBe(
    'Closes #1\n\n<!--\n# Summary\n-->\n## Type of change\n- [ ] Fix\n## Description\n\nPLAN $&\n\n## How was it tested?\n\nCHECKS',
  );
});
