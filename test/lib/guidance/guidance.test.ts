import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { splitFrontMatter } from '../../../lib/guidance/front-matter.ts';
import { guidanceFor, readGuidance } from '../../../lib/guidance/guidance.ts';
import { guidanceRemark, untold } from '../../../lib/prompts/guidance.ts';
import { Repo } from '../../support/repo.ts';

async function open(files, links = {}, lessons = []) {
  const repo = Repo.create();
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(repo.path, path)), { recursive: true });
    symlinkSync(target, join(repo.path, path));
  }
  repo.commit(files);
  const bytes = async (args, { input = '' } = {}) => repo.feed(input, ...args);
  const guidance = { ...(await readGuidance(await Snapshot.of({ bytes }, 'HEAD'))), lessons };
  return (...paths) => guidanceFor(guidance, paths);
}
const textsOf = ({ guides }) => guides.map(({ text }) => text);
const withMatter = (matter, body) => `---\n${matter}\n---\n${body}\n`;

test("every guide of a folder is read, a repeated one once, and a folder's only for its own files", async () => {
  const at = await open(
    {
      'AGENTS.md': 'Use tabs.',
      'GEMINI.md': 'Use tabs.\n',
      '.github/copilot-instructions.md': iconv.encode('\ufeffNo änys.\r\nEver.\r\n', 'utf-16le'),
      '.claude/CLAUDE.md': 'Be brief.',
      'shop/AGENTS.md': 'No floats.',
      'shop/cart/CLAUDE.md': 'Carts are small.',
      'shopping/AGENTS.md': 'No lists.',
      'vendor/lib/AGENTS.md': "Somebody else's.",
      'docs/db.md': 'No joins.',
    },
    {
      'CLAUDE.md': 'AGENTS.md',
      'db/AGENTS.md': '../docs/db.md',
      'db/CLAUDE.md': '/etc/passwd',
      'db/GEMINI.md': 'GEMINI.md',
    },
  );
  const root = ['Use tabs.', 'Be brief.', 'No änys.\nEver.'];
  expect(textsOf(at())).toEqual(root);
  expect(textsOf(at('shop/cart/new.py', 'vendor/lib/a.js'))).toEqual([
    ...root,
    'No floats.',
    'Carts are small.',
  ]);
  expect(textsOf(at('db/a.sql'))).toEqual([...root, 'No joins.']);
});

test('imports are followed from the importing file, for five hops, and never out of code or of the repository', async () => {
  const chain = Object.fromEntries([1, 2, 3, 4, 5, 6].map((hop) => [`c/${hop}.md`, `@${hop + 1}.md`]));
  const at = await open({
    ...chain,
    'CLAUDE.md': [
      '@AGENTS.md',
      'See @docs/__style__.md, (@docs/my\\ notes.md) and **@package.json**.',
      'Not `@no.md`, a@no.md, @types/node, @~/.ssh/id_rsa, @../no.md or @logo.png <!-- @no.md -->',
      '```\n@no.md\n```',
    ].join('\n\n'),
    'AGENTS.md': 'Back to @CLAUDE.md, and on to @c/1.md',
    'docs/__style__.md': 'And @./deep.md#top',
    'docs/deep.md': 'Deep.',
    'docs/my notes.md': 'Notes.',
    'package.json': '{ "see": " @no.md " }',
    'logo.png': Buffer.from([0, 1, 2]),
    'no.md': 'No.',
    'api/CLAUDE.md': '@style.md',
    'api/style.md': 'Of the API.',
  });
  const paths = (guidance) => guidance.guides.map(({ path }) => path).sort();
  expect(paths(at())).toEqual([
    ...['AGENTS.md', 'CLAUDE.md', 'c/1.md', 'c/2.md', 'c/3.md', 'c/4.md', 'c/5.md'],
    ...['docs/__style__.md', 'docs/deep.md', 'docs/my notes.md', 'package.json'],
  ]);
  expect(textsOf(at('api/a.js'))).toContain('Of the API.');
});

test('rules hold where their patterns say, in the format of each agent', async () => {
  const at = await open({
    '.claude/rules/all.md': 'Claude, always.',
    '.claude/rules/deep/api.md': withMatter(
      'paths:\n  - "src/api/**/*.{ts,tsx}"\n  - "!**/*.test.ts"',
      'Claude, API.',
    ),
    '.cursor/rules/css.mdc': withMatter(
      'description: Use when: styling\nglobs: *.css,*.scss\nalwaysApply: false',
      'Cursor, CSS.',
    ),
    '.cursor/rules/on.mdc': withMatter('description:\nglobs:\nalwaysApply: true', 'Cursor, always.'),
    '.cursor/rules/ask.mdc': withMatter(
      'description: How to release\nglobs:\nalwaysApply: false',
      'Cursor, asked for.',
    ),
    '.github/instructions/py.instructions.md': withMatter('applyTo: "**/*.py, tools"', 'Copilot, Python.'),
    '.github/instructions/all.instructions.md': withMatter('applyTo: "**"', 'Copilot, always.'),
    'web/.cursor/rules/ui.mdc': withMatter('globs: ["src/**"]', 'Cursor, web.'),
    '.claude/rules/broken.md': withMatter('paths: [unclosed\n\t: x', '# On queues\nBroken.'),
  });
  const always = ['Claude, always.', 'Cursor, always.', 'Copilot, always.'];
  const added = (path) => textsOf(at(path)).filter((text) => !always.includes(text));
  expect(textsOf(at())).toEqual(always);
  expect(added('src/api/v1/a.tsx')).toEqual(['Claude, API.']);
  expect(added('src/api/a.test.ts')).toEqual([]);
  expect(added('web/src/a.scss')).toEqual(['Cursor, CSS.', 'Cursor, web.']);
  expect(added('tools/run')).toEqual(['Copilot, Python.']);
  expect(at().skills.map(({ description }) => description)).toEqual(['# On queues', 'How to release']);
});

test('skills are listed by their description, also through a linked folder', async () => {
  const skill = (matter) => withMatter(matter, 'The steps.');
  const at = await open(
    {
      'playbooks/migrate/SKILL.md': skill('name: migrate\ndescription: >\n  Adds a\n  migration'),
      '.agents/skills/deploy/SKILL.md': skill('description: Deploys\ndisable-model-invocation: true'),
      'web/.claude/skills/page/SKILL.md': skill('description: Adds a page'),
    },
    { '.claude/skills': '../playbooks', '.codex/skills/migrate': '../../playbooks/migrate/' },
  );
  expect(at()).toMatchObject({
    guides: [],
    skills: [{ path: 'playbooks/migrate/SKILL.md', description: 'Adds a migration' }],
  });
  expect(at('web/a.ts').skills).toHaveLength(2);
});

test.each([
  ['globs: **/*.{ts,js}, docs/**', ['**/*.{ts,js}', 'docs/**']],
  ['globs:\u00a0*.ts', ['*.ts']],
  ['globs: {src,lib}/*.ts', ['{src,lib}/*.ts']],
  ['globs: [*.ts, *.js]', ['*.ts', '*.js']],
  ['globs: "*.ts", "*.js"', ['*.ts', '*.js']],
  ['paths:\n- **/*.go\n- cmd', ['**/*.go', 'cmd']],
  ["applyTo: '*.md' # docs", ['*.md']],
])('the patterns of %j are read', (matter, patterns) => {
  expect(splitFrontMatter(withMatter(matter, 'Body.'))).toMatchObject({
    matter: { patterns },
    body: 'Body.',
  });
});

test('what an agent was told is not told again, and a guide that is cut says where the rest is', async () => {
  const lessons = [
    { id: 1, text: 'No\nbodies.', paths: ['api'] },
    { id: 2, text: 'No inline styles.', paths: ['*.tsx'] },
  ];
  const at = await open({ 'api/AGENTS.md': 'Long. '.repeat(1_000) }, {}, lessons);
  const { text: remark, cut } = guidanceRemark(at('api/a.ts'), 500);
  expect(cut).toEqual(['api/AGENTS.md']);
  expect(remark).toMatch(/view base:api\/AGENTS\.md.*- Lesson 1 \(for api\): No bodies\.$/s);
  expect(untold(at('api/b.tsx'), remark)).toEqual({ guides: [], skills: [], lessons: [lessons[1]] });
});
