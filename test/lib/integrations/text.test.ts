import { describe, expect, test } from 'vitest';
import { escapeReferences, inlineText } from '../../../contracts/markdown.ts';
import {
  actionsLogToFailure,
  gitlabLogToFailure,
  pipelinesLogToFailure,
} from '../../../lib/integrations/ci-logs.ts';
import { readCommand } from '../../../lib/integrations/comment-commands.ts';
import { withoutHiddenText } from '../../../lib/integrations/hidden-text.ts';
import { findTracker } from '../../../lib/integrations/index.ts';
import { adfToMarkdown } from '../../../lib/integrations/jira/adf.ts';
import { asAdf, asWiki } from '../../../lib/integrations/jira/compose.ts';
import { withMediaLabels } from '../../../lib/integrations/jira/media.ts';
import { wikiToMarkdown } from '../../../lib/integrations/jira/wiki.ts';
import { markerOf } from '../../../lib/integrations/markers.ts';
import { priorityNamed, priorityOfLabels } from '../../../lib/integrations/priorities.ts';
import { fillTemplate } from '../../../lib/integrations/pull-requests/pull-request-template.ts';
import { branchOf, titleOf } from '../../../lib/integrations/pull-requests/text.ts';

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

describe("a CI job's log ends with the failure", () => {
  test('on GitHub', () => {
    const timed = (...lines) => lines.map((line) => `2026-01-01T00:00:00.0000000Z ${line}`).join('\n');
    const failure = timed('FAIL a.test.js', '##[error]Exit code 1.\nIts second line');
    const cleanUp = timed('Post job cleanup.', '##[error]The cache is gone');
    expect(actionsLogToFailure(`${failure}\n${timed('Uploading')}\n${cleanUp}`)).toBe(failure);
    expect(actionsLogToFailure(`${timed('Fine')}\n${cleanUp}\n${timed('Done')}`)).toBe(
      `${timed('Fine')}\n${cleanUp}`,
    );
  });

  test('on GitLab', () => {
    const log =
      'section_start:1:step_script\r$ npm test\n2026-01-01T00:00:00.000000Z 01E FAIL\nsection_end:2:step_script\rsection_start:2:upload_artifacts_on_failure\rUploading\nERROR: Job failed: exit code 1\n';
    expect(gitlabLogToFailure(log)).toBe('$ npm test\nFAIL\n\nERROR: Job failed: exit code 1');
  });

  test('on Bitbucket', () => {
    expect(pipelinesLogToFailure('FAIL\nSearching for test report files in directories\nMerged')).toBe(
      'FAIL\n',
    );
  });
});

describe('Jira', () => {
  test.each([
    [
      'h2. A *b* _c_ -d- snake_case_name 2 * 3 * 4 well-known-name',
      '## A **b** *c* ~~d~~ snake_case_name 2 * 3 * 4 well-known-name',
    ],
    [
      '# One\r\n## Two\r\n* {{a_b_ *c*}} [~bob] [log|https://a.test/x_y_]',
      '1. One\n   1. Two\n- `a_b_ *c*` @bob [log](https://a.test/x_y_)',
    ],
    ['{code:java}\n# a[0] *b* {{c}}\n\n\n||```\n{code}', '````java\n# a[0] *b* {{c}}\n\n\n||```\n````'],
    [
      '||A||B||\n|{color:red}1{color}|[x|https://a.test]|',
      '| A | B |\n| --- | --- |\n| 1 | [x](https://a.test) |',
    ],
    [
      '{panel:title=Done}\n* \\{a\\} !shot.png|thumbnail!\n{panel}\nAfter',
      '> **Done**\n> - {a} [attachment: shot.png]\n\nAfter',
    ],
    ['It crashed! Look at config.json! Thanks'],
    ['/^[^@]+@[^@]+$/ or .*a.* or [a]+b[c]+ or f(x) -- if (!a.size||!b.name) or [^a-z]*[^0-9]*'],
    ['[the log|^a.log] and!shot.png!', '[attachment: the log] and[attachment: shot.png]'],
    [
      '||A||B||\n|one\ntwo \\\\ three|* a\n* b|\n| |c\\|d|e|\nAfter',
      '| A | B |  |\n| --- | --- | --- |\n| one<br>two<br>three | - a<br>- b |\n|  | c\\|d | e |\n\nAfter',
    ],
    [
      '||Got|1|\n ||Wanted|!a.png|width=2!',
      '|  |  |\n| --- | --- |\n| **Got** | 1 |\n| **Wanted** | [attachment: a.png] |',
    ],
    [
      '||In||Out||\n|{code}\na | b\n\n  c\n{code}\n|\n|{quote}d{quote}|e|',
      '| In | Out |\n| --- | --- |\n| (Cell 1, below) |\n| > d | e |\n\nCell 1:\n\n```\na | b\n\n  c\n```',
    ],
  ])('wiki markup %j', (wiki, markdown = wiki) =>
    expect(withMediaLabels(wikiToMarkdown(wiki))).toBe(markdown),
  );

  test('ADF keeps its lists, tables and code', () => {
    const node = (type, content, attrs) => ({
      type,
      attrs,
      content: typeof content === 'string' ? [{ type: 'text', text: content }] : content,
    });
    const bold = node('paragraph', [
      { type: 'text', text: 'Run ', marks: [{ type: 'strong' }] },
      node('mention', undefined, { text: '@Team' }),
    ]);
    const code = node('codeBlock', 'a  *b*\n\n  c', { language: 'js' });
    const table = node(
      'table',
      ['A', 'b|c'].map((text) => node('tableRow', [node('tableCell', [node('paragraph', text)])])),
    );
    expect(
      adfToMarkdown(
        node('doc', [
          node('orderedList', [node('listItem', [bold, code])]),
          table,
          node('novelty', [node('paragraph', 'Kept')]),
        ]),
      ),
    ).toBe(
      '1. **Run** @Team\n   ```js\n   a  *b*\n\n     c\n   ```\n\n|  |\n| --- |\n| A |\n| b\\|c |\n\nKept',
    );
  });

  test("ADF's merged cells keep the others in their columns", () => {
    const cell = (text, attrs, type = 'tableCell') => ({
      type,
      attrs,
      content: [{ type: 'paragraph', content: [{ type: 'text', text }] }],
    });
    const rows = [
      [cell('A', { colspan: 2 }, 'tableHeader'), cell('B', {}, 'tableHeader')],
      [cell('1', { rowspan: 2 }), cell('2'), cell('3')],
      [cell('4'), cell('5')],
    ];
    expect(
      adfToMarkdown({ type: 'table', content: rows.map((content) => ({ type: 'tableRow', content })) }),
    ).toBe('| A | ← | B |\n| --- | --- | --- |\n| 1 | 2 | 3 |\n| ↑ | 4 | 5 |');
  });

  test("a model's text is escaped", () => {
    const words = '[~admin] {html} !a.png! *b* [c](https://a.test) <b>';
    const message = { markdown: inlineText(words), mentions: [], marker: 'm' };
    expect(asAdf(message).content[0].content).toEqual([{ type: 'text', text: words }]);
    expect(asWiki(message)).toMatch(/^\\\[\\~admin\\\] \\\{html\\\} \\!a.png\\! \\\*b\\\* \\\[c\\\]/);
  });
});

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
