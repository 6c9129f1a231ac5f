import { describe, expect, test } from 'vitest';
import { inlineText } from '../../../../contracts/markdown.ts';
import { adfToMarkdown } from '../../../../lib/integrations/jira/adf.ts';
import { asAdf, asWiki } from '../../../../lib/integrations/jira/compose.ts';
import { withMediaLabels } from '../../../../lib/integrations/jira/media.ts';
import { wikiToMarkdown } from '../../../../lib/integrations/jira/wiki.ts';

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
