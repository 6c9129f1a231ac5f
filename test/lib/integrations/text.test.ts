import { expect, test } from 'vitest';
import { readCommand } from '../../../lib/integrations/comment-commands.ts';
import { withoutHiddenText } from '../../../lib/integrations/hidden-text.ts';
import { findTracker } from '../../../lib/integrations/index.ts';
import { markerOf } from '../../../lib/integrations/markers.ts';
import { priorityNamed, priorityOfLabels } from '../../../lib/integrations/priorities.ts';

test.each([
  ['jira', 'pay-12', 'PAY-12'],
  ['jira', 'https://example.com/x/browse/pay-12?focusedCommentId=5#comment-5', 'PAY-12'],
  ['jira', 'example.com/x/jira/software/c/projects/PAY/boards/3/backlog?selectedIssue=PAY-12', 'PAY-12'],
  ['jira', 'https://example.com/x/projects/PAY/issues/PAY-12/', 'PAY-12'],
  ['jira', 'https://example.com.evil.test/x/browse/PAY-12', undefined],
  ['github', 'https://EXAMPLE.com/x/Team/App/issues/12#issuecomment-3', 'team/app#12'],
  [
    'github',
    'https://example.com/x/orgs/team/projects/1/views/1?pane=issue&issue=team%7Capp%7C12',
    'team/app#12',
  ],
  ['github', '../../admin#12', undefined],
  ['gitlab', 'https://example.com/x/group/sub/app/-/work_items/12', 'group/sub/app#12'],
  ['gitea', 'https://example.com/team/app/issues/12', undefined],
])('on %s, %s is %s', (type, pasted, id) => {
  expect(findTracker({}, { type, url: 'https://example.com/x' }).locate(pasted)).toBe(id);
});

test.each([
  ['/hula', 'start', ''],
  ['Fine by me.\r\n/HULA Approve.', 'approve', '', 'Fine by me.'],
  ['> Which zone?\n\nUTC\n/hula approve', 'approve', '', '> Which zone?\n\nUTC'],
  ['`/hula revise` Use UTC,\n\nalways.', 'revise', 'Use UTC,\n\nalways.'],
  ['> /hula approve\n\n/hula\u00a0back plan Too big', 'back', 'plan Too big'],
  ['```\n/hula approve\n```'],
  ['<!--\n/hula approve\n-->'],
  ['    /hula approve'],
  ['Do not /hula approve'],
  ['/hulahoop'],
  ['`/hula approve`', 'approve', ''],
  ['`/hula approve` is not what I will say yet.'],
  ['Do not run\n`/hula cancel` yet'],
  ['<pre>\n/hula approve\n</pre>'],
  ['- ```\n  /hula approve\n  ```'],
  ['> They wrote\n/hula approve'],
])('the comment %j is the command %s', (comment, verb, text, preamble) => {
  expect(readCommand(comment)).toEqual(verb && { verb, text, preamble });
});

test('a reply that quotes our comment is not ours', () => {
  expect(markerOf({ text: '/hula approve\n\n> [//]: # (hula:0123456789abcdef)' })).toBeUndefined();
});

test.each([
  [
    'urgent',
    ['priority::urgent', 'Priority/Critical', 'P0', 'urgent', '🔥 Critical', 'priority/critical-urgent'],
  ],
  ['high', ['priority: high', 'High Priority', 'P-high', 'p1', 'prio:1', 'P1: soon']],
  ['normal', ['Priority/Medium', 'P2', 'priority-normal']],
  ['low', ['priority: low', 'P3', 'P4', 'low-priority', 'priority/backlog']],
  [undefined, ['major', 'low', 'risk: high', 'not urgent', 'P10', 'p2p', '1', 'priority', 'needs-priority']],
])('the priority %s comes from the labels %j', (priority, labels) => {
  expect(labels.map((label) => priorityOfLabels([label]))).toEqual(labels.map(() => priority));
});

test('the most urgent label counts, and a word before a number', () => {
  expect([priorityOfLabels(['P3', 'bug', 'P1']), priorityNamed('1 - Critical')]).toEqual(['high', 'urgent']);
});

test.each([
  ['<!-- Describe\r\n\r\nthe bug -->\r\nIt <!-- a\nb -->fails.', '\nIt fails.'],
  ['<details><!-- a -->\n\n> b<!-- c -->\n\n- <!-->d -->', '<details>\n\n> b\n\n- d -->'],
  ['It stops at <!-- here.\n\nRename old --> new.'],
  ['- from <!-- on\n- a --> b'],
  ['``a ` <!-- b -->`` and \\<!-- c -->'],
  ['1. Run\n\n   ````\n   ```\n   <!-- a -->\n   ````'],
])('a forge shows %j', (text, shown = text) => expect(withoutHiddenText(text)).toBe(shown));
