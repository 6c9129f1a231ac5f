import { expect, test } from 'vitest';
import { escapeReferences, inlineText } from '../../../contracts/markdown.ts';
import { shorten } from '../../../contracts/wording.ts';
import { findSecrets, maskSecrets } from '../../../lib/evidence/secrets.ts';
import { GITHUB_TOKEN, PASSWORD } from './support.ts';

const KEY_LINE = 'Qw3/'.repeat(16);
const fence = (word) => `-----${word} EC ${'PRIVATE'} KEY-----`;

test.each([
  ['DB_PASSWORD=…', PASSWORD],
  ['  client_secret: …', PASSWORD],
  ['{ "apiKey": "…" }', PASSWORD],
  ['const TOKEN: &str = "…";', PASSWORD],
  ['os.getenv("SECRET", "…")', PASSWORD],
  ['<password>…</password>', PASSWORD],
  ['postgres://app:…@db.internal/app', PASSWORD],
  ['Authorization: Bearer …', 'x7Kq'.repeat(3) + 'p2Vn'.repeat(3)],
  ['use … here', GITHUB_TOKEN],
  ['id …', `AKIA${'Q7'.repeat(8)}`],
  [`${fence('BEGIN')}\n…\n${fence('END')}`, KEY_LINE],
  [`"${fence('BEGIN')}\\n…\\n${fence('END')}"`, KEY_LINE],
])('masks %j', (text, secret) => {
  expect(maskSecrets(text.replace('…', secret))).toBe(text.replace('…', '[secret]'));
});

test.each([
  'password = os.environ["DB_PASSWORD"]',
  'password = "your-password-here"',
  'token = "END_OF_STATEMENT"',
  'token = parser.nextValue2',
  'hula_model_request_duration_seconds_bucket',
  'secret: process.env.OAUTH2_CLIENT',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: as a template has it
  'api_key: "${API_KEY_2}"',
  'postgres://postgres:postgres@localhost/app',
  `commit = "${'3f9a1c'.repeat(6)}"`,
  `AKIAIOSFODNN7${'EXAMPLE'}`,
  `if line == "${fence('BEGIN')}":`,
])('%s is no secret', (text) => {
  expect(findSecrets(text)).toEqual([]);
});

test('a known value is masked with no context: escaped, encoded or cut short', () => {
  const secret = `${PASSWORD}!42/x`;
  const mask = (text) => maskSecrets(text, [secret]);
  expect(mask(`Got ${secret}, twice: ${secret}`)).toBe('Got [secret], twice: [secret]');
  expect(mask(inlineText(`Got ${secret}.`))).toBe('Got [secret].');
  expect(mask(escapeReferences(`Got ${secret}.`))).toBe('Got [secret].');
  expect(mask(`?key=${encodeURIComponent(secret)}`)).toBe('?key=[secret]');
  expect(mask(inlineText(shorten(`Got ${secret}`, 15)))).toBe('Got [secret]…');
  expect(mask(`Got ${secret.slice(0, 9)} alone`)).toBe(`Got ${secret.slice(0, 9)} alone`);
});

test('a token is found through the escapes of Markdown, and other text keeps its own', () => {
  expect(maskSecrets(inlineText(`a_b ${GITHUB_TOKEN}`))).toBe('a\\_b [secret]');
});
