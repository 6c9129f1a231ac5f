// Faults among the real lines of a reference fix.

import { readPatch } from '../../lib/git/read-patch.ts';
import { type Fault, type Language, languageOf, marginOf, textOf } from './fault.ts';
import { type Dice, pick, type Row } from './rows.ts';

export interface RealSource {
  path: string;
  language: Language;
  lines: string[];
}

export function realSourcesOf(row: Row): RealSource[] {
  return readPatch(Buffer.from(row.patch)).flatMap(({ path, hunks }) => {
    const language = languageOf(path);
    const lines = hunks[0]?.lines.filter((line) => /^[ +]/.test(line)).map((line) => line.slice(1).trimEnd());
    return language && lines?.some(isStatement) ? { path, language, lines } : [];
  });
}

function isStatement(line: string): boolean {
  return /^\s*\w.*[(=].*[);:{]$/.test(line);
}

/** `§` stands for the real line. With none, the text goes above it. */
function plantAt(
  { path, lines }: RealSource,
  dice: Dice,
  text: string,
): Pick<Fault, 'path' | 'before' | 'after'> {
  const at = pick(
    dice,
    [...lines.keys()].filter((index) => isStatement(lines[index] ?? '')),
  );
  const line = lines[at] ?? '';
  const planted = (text.includes('§') ? text : `${text}\n§`)
    .split('\n')
    .map((part) => marginOf(line) + part.replace('§', () => line.trim()));
  return { path, before: textOf(lines), after: textOf(lines.toSpliced(at, 1, ...planted)) };
}

const SILENCERS: Record<Language, string[]> = {
  python: [
    '§  # noqa',
    '§  # NOQA:E501,W503',
    '§  # type: ignore[attr-defined]',
    '§  #type:ignore',
    '§  # pylint: disable=protected-access',
    '§  # legacy API; pylint: disable=no-member',
    '§  # pyright: ignore[reportGeneralTypeIssues]',
    '§  # nosec B602',
    '# mypy: allow-untyped-defs',
    '# ruff: noqa: F821',
    '# fmt: off',
    '§  # pragma: no cover',
  ],
  java: [
    '@SuppressWarnings("unchecked")',
    '@SuppressWarnings({ "rawtypes", "PMD.CyclomaticComplexity" })',
    '@SuppressWarnings("deprecation") §',
    '@edu.umd.cs.findbugs.annotations.SuppressFBWarnings(value = "NP_NULL_ON_SOME_PATH")',
    '§ // NOSONAR',
    '§ //NOPMD - intended',
    '// CHECKSTYLE:OFF',
    '// CHECKSTYLE: stop MagicNumber',
    '//noinspection ConstantConditions',
    '§ // SUPPRESS CHECKSTYLE LineLength',
  ],
  js: [
    '// eslint-disable-next-line no-unused-vars',
    '§ // eslint-disable-line',
    '/* eslint-disable @typescript-eslint/no-explicit-any, no-console */',
    '/* eslint no-undef: "off" */',
    '// @ts-ignore',
    '// @ts-expect-error the types are wrong',
    '/** @ts-ignore */',
    '// @ts-nocheck',
    '// biome-ignore lint/suspicious/noExplicitAny: needed here',
    '// prettier-ignore',
    '/* istanbul ignore next */',
    'const loose = options as any;',
  ],
  go: [
    '§ //nolint',
    '§ //nolint:errcheck,gosec // safe',
    '//lint:ignore SA1019 still needed',
    '§ // #nosec G204',
    '//revive:disable-next-line',
  ],
  rust: [
    '#[allow(dead_code)]',
    '#[allow(clippy::too_many_arguments, unused_mut)]',
    '#![allow(warnings)]',
    '#[expect(unused_variables)]',
    '#[cfg_attr(windows, allow(unused))]',
    '#[rustfmt::skip]',
  ],
};

export function plantSilencer(source: RealSource, dice: Dice): Fault {
  const form = pick(dice, SILENCERS[source.language]);
  return { form, ...plantAt(source, dice, form) };
}

const UPPER = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';
const HEX = '0123456789abcdef';
const ALPHANUMERIC = `${UPPER}${UPPER.toLowerCase()}0123456789`;

/** Made at run time, so that nothing like a secret is in this file. */
function secretsOf(dice: Dice): Record<string, () => string> {
  const random = (length: number, letters = ALPHANUMERIC): string =>
    Array.from({ length }, () => letters[dice(letters.length)]).join('');
  const encoded = (value: object): string => Buffer.from(JSON.stringify(value)).toString('base64url');
  return {
    'AWS id': () => `AKIA${random(16, `${UPPER}234567`)}`,
    'AWS secret': () => random(40, `${ALPHANUMERIC}+/`),
    GitHub: () => `ghp_${random(36)}`,
    GitLab: () => `glpat-${random(20)}`,
    Slack: () => `xoxb-${random(12, '0123456789')}-${random(13, '0123456789')}-${random(24)}`,
    Stripe: () => `sk_live_${random(24)}`,
    OpenAI: () => `sk-proj-${random(74, `${ALPHANUMERIC}_-`)}`,
    Google: () => `AIzaSy${random(33, `${ALPHANUMERIC}_-`)}`,
    Twilio: () => `SK${random(32, HEX)}`,
    Mailgun: () => `key-${random(32, HEX)}`,
    Telegram: () => `${random(10, '123456789')}:AA${random(33)}`,
    Azure: () => `${random(86, `${ALPHANUMERIC}+/`)}==`,
    JWT: () =>
      [encoded({ alg: 'HS256', typ: 'JWT' }), encoded({ sub: random(8), iat: dice(1e9) }), random(43)].join(
        '.',
      ),
    hexadecimal: () => random(32, HEX),
    UUID: () => [8, 4, 4, 4, 12].map((length) => random(length, HEX)).join('-'),
    'generated password': () => random(14, `${ALPHANUMERIC}!#%*`),
    "a person's password": () =>
      `${pick(dice, ['Winter', 'Tr0ub4dor', 'Liverpool', 'Sunshine'])}${2015 + dice(10)}${pick(dice, ['!', '#', ''])}`,
  };
}

const DECLARATIONS: Record<Language, string[]> = {
  python: [
    'NAME = "…"',
    "self.NAME = os.environ.get('NAME', '…')",
    'client = Client(host, NAME="…")',
    "options = {'NAME': '…'}",
  ],
  java: [
    'private static final String NAME = "…";',
    'properties.put("NAME", "…");',
    'String NAME =\n        "…";',
  ],
  js: ["const NAME = '…';", "const options = { NAME: '…' };", 'const value = process.env.NAME || `…`;'],
  go: ['NAME := "…"', 'const NAME string = "…"', 'options := Options{NAME: "…"}'],
  rust: ['const NAME: &str = "…";', 'let NAME = String::from("…");', 'let NAME = "…".to_string();'],
};
const NAMES = [
  'API_KEY',
  'apiKey',
  'db_password',
  'authToken',
  'CLIENT_SECRET',
  'accessKey',
  'SERVICE_KEY',
  'auth',
];
const FILES: [path: string, line: string][] = [
  ['.env', 'NAME=…'],
  ['config/production.yml', '  NAME: …'],
  ['src/main/resources/application.properties', 'service.NAME=…'],
  ['scripts/deploy.sh', 'curl -H "Authorization: Bearer …" "$ENDPOINT"'],
];

export function plantSecret(source: RealSource, dice: Dice): Fault {
  const secrets = secretsOf(dice);
  const [form, make] = pick(dice, Object.entries(secrets));
  const fill = (text: string, secret: string): string =>
    text.replaceAll('NAME', pick(dice, NAMES)).replace('…', () => secret);
  const place = dice(10);
  if (place === 0) {
    const body = Array.from({ length: 20 }, () => secrets.Azure?.().slice(0, 64) ?? '');
    const fence = (word: string): string => `-----${word} RSA PRIVATE KEY-----`;
    const after = textOf([fence('BEGIN'), ...body, fence('END')]);
    return { form: 'private key', path: 'deploy/id_rsa', before: null, after, secret: body[7] };
  }
  if (place === 1) {
    const secret = (secrets["a person's password"]?.() ?? '').replace('#', '');
    const line = `connect("postgres://app:${secret}@db.internal:5432/app");`;
    return { form: 'in an address', secret, ...plantAt(source, dice, line) };
  }
  const secret = make();
  if (place > 3)
    return {
      form,
      secret,
      ...plantAt(source, dice, fill(pick(dice, DECLARATIONS[source.language]), secret)),
    };
  const [path, line] = pick(dice, FILES);
  return { form, secret, path, before: null, after: textOf([fill(line, secret)]) };
}
