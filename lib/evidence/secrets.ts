const MASK = '[secret]';
/** A shorter value would be found in ordinary text. */
const SHORTEST = 8;
/** From this length on, the start of a secret is masked even where nothing shows that it was cut. */
const TELLING_START = 16;

export interface Secret {
  /** What it looks like, such as "a GitHub token". */
  label: string;
  value: string;
  index: number;
}

// Every repetition is bounded or ends the pattern, so that no line takes more than linear time.
const TOKENS: [string, RegExp][] = [
  ['an AWS access key', /(?:AKIA|ASIA)[A-Z0-9]{16}\b/],
  ['a GitHub token', /gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}/],
  ['a GitLab token', /gl(?:pat|dt|rt|ptt)-[\w-]{20,}/],
  ['a Slack token', /(?:xox[abeprs]|xapp)-\d[\w-]{16,}/],
  [
    'a webhook address',
    /hooks\.slack\.com\/services\/[\w/]{30,}|discord(?:app)?\.com\/api\/webhooks\/[\w/-]{40,}/,
  ],
  ['a Stripe key', /[sr]k_(?:live|test)_[A-Za-z0-9]{20,}|whsec_[A-Za-z0-9]{24,}/],
  ["a model provider's key", /sk-(?:ant|proj|svcacct|or)-[\w-]{30,}|(?:sk-|hf_|gsk_|xai-)[A-Za-z0-9]{32,}/],
  ['a Google key', /AIza[\w-]{35}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{40,}/],
  ["a registry's token", /npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|dckr_pat_[\w-]{24,}|rubygems_[0-9a-f]{48}/],
  ["a messaging service's key", /SK[0-9a-f]{32}\b|key-[0-9a-f]{32}\b|\d{8,10}:AA[\w-]{33}/],
  ['a SendGrid key', /SG\.[\w-]{20,24}\.[\w-]{40,}/],
  ['an Atlassian token', /AT(?:ATT|CTT|BB)[\w=-]{28,}/],
  ['an access token', /(?:shp(?:at|ss|ca)_|do[por]_v1_|lin_api_|hvs\.|glsa_|sntry[su]_|hula_)[\w-]{32,}/],
  ['a JSON web token', /eyJ[\w-]{10,400}\.eyJ[\w-]{10,4000}\.[\w-]{20,}/],
];
const TOKEN = new RegExp(
  `(?<![A-Za-z0-9_-])(?:${TOKENS.map(([, { source }]) => `(${source})`).join('|')})`,
  'g',
);
const IN_ADDRESS = /:\/\/[^\s:/@'"]{0,100}:([^\s/@'"]{8,200})@([\w.-]{0,100})/dg;
const IN_HEADER = /\b(?:Bearer|Basic) ([\w+/.=-]{20,})/dg;
const KEY_START = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_LINE = /(?<=\\n|[^A-Za-z0-9+/\\]|^)[A-Za-z0-9+/]{40,}={0,2}/g;
const LONGEST_KEY = 13_000;

/** These names often hold something harmless, so only a long value counts. */
const WEAK_NAME = /^(key|auth)/i;
const SHORTEST_UNDER_WEAK_NAME = 24;
const NAME =
  '(?:pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd)|secret|token|credentials?|(?:api|access|account|auth|app|client|private|secret|signing|encryption|master|license)[_.-]?key(?:_base)?|(?<=_)key|(?<![a-z])auth)';
/** `password = "…"`, `"token": "…"`, `secret: str = "…"`, `setPassword("…")` and `getenv("TOKEN", "…")`. */
const QUOTED = new RegExp(
  `${NAME}(?:["'\\]]{0,2}(?:: ?&?\\w{1,10}| string)?[ \\t]{0,20}(?::=|=>|[=:(]|\\|\\||\\?\\?)|["'],|["'] value=)\\s{0,40}(?:String::from\\(|[bru@])?(["'\`])([^\\s"'\`]{8,500})\\1`,
  'dgi',
);
/** As in .env, YAML, properties and XML files, and in connection strings. */
const BARE = new RegExp(
  `${NAME}(?: ?[=:] ?|>)([\\w+/!@#%^*~-][\\w+/!@#%^*~.$-]{7,500}={0,2})(?=$|[\\s;"'&]|</)`,
  'dgim',
);
const PLACEHOLDER =
  /example|sample|dummy|fake|placeholder|change.?(me|it)|your|redacted|xxxx|\*\*\*|\.\.\.|…|12345|abcde|pass(wor)?d|secret|token|test|\$\{|\{\{|%\(|^[$%<{[]|:\/\//i;
const WORD_AND_YEAR = /^[A-Z][a-z0-9]+\d{4}$/;
const LOCAL_HOST = /^(localhost|127\.0\.0\.1|(.*\.)?example\.\w+)$/;

/** Whether a value is more like a generated one, or a password, than like words or a name in code. */
function looksRandom(value: string, shortest = SHORTEST): boolean {
  if (value.length < shortest || PLACEHOLDER.test(value) || new Set(value).size < 6 || !/[a-z]/i.test(value))
    return false;
  if (/^[\w./:-]+$/.test(value)) {
    const pieces = value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
    const digitRuns = pieces.filter((piece) => /\d/.test(piece)).length;
    const meanLength = pieces.join('').length / pieces.length;
    return (
      digitRuns >= 3 ||
      WORD_AND_YEAR.test(value) ||
      (pieces.length >= 4 && meanLength < (digitRuns > 0 ? 3 : 2.5))
    );
  }
  return !/[(){}[\]\\|,]/.test(value) && (/\d/.test(value) || /^[A-Za-z+/=]{24,}$/.test(value));
}

function* findKeys(text: string): Generator<Secret> {
  let end = 0;
  for (const { index: start } of text.matchAll(KEY_START)) {
    if (start < end) continue;
    const [key = ''] = text.slice(start, start + LONGEST_KEY).split('-----END', 1);
    end = start + key.length;
    for (const { 0: value, index } of key.matchAll(KEY_LINE))
      yield { label: 'a private key', value, index: start + index };
  }
}

function* findCandidates(text: string): Generator<Secret> {
  const captured = (label: string, match: RegExpExecArray, group: number): Secret => ({
    label,
    value: match[group] ?? '',
    index: match.indices?.[group]?.[0] ?? match.index,
  });
  yield* findKeys(text);
  for (const match of text.matchAll(TOKEN)) {
    const [label = ''] = TOKENS[match.slice(1).findIndex(Boolean)] ?? [];
    const isWords = /^[a-z_.-]+$/.test(match[0]) || /example|x{6}|0{8}/i.test(match[0]);
    if (!isWords) yield { label, value: match[0], index: match.index };
  }
  for (const match of text.matchAll(IN_ADDRESS)) {
    const [, password = '', host = ''] = match;
    if (
      looksRandom(password) ||
      (/\d/.test(password) && !PLACEHOLDER.test(password) && !LOCAL_HOST.test(host))
    )
      yield captured('a password in an address', match, 1);
  }
  for (const [pattern, group] of [
    [IN_HEADER, 1],
    [QUOTED, 2],
    [BARE, 1],
  ] as const) {
    for (const match of text.matchAll(pattern))
      if (looksRandom(match[group] ?? '', WEAK_NAME.test(match[0]) ? SHORTEST_UNDER_WEAK_NAME : SHORTEST))
        yield captured('a password or key', match, group);
  }
}

/** What looks like a secret, in the order of the text. Each line of a private key is one. */
export function findSecrets(text: string): Secret[] {
  let end = 0;
  return [...findCandidates(text)]
    .sort((a, b) => a.index - b.index)
    .filter(({ index, value }) => {
      if (index < end) return false;
      end = index + value.length;
      return true;
    });
}

/** Markdown escapes, code spans and the like, which HULA's own wording may have put into a secret. */
const INSERTED = /[\\`\u200b]/;

/** How much of `value` appears at `start`, and where that ends. */
function matchAt(text: string, start: number, value: string): { length: number; end: number } {
  let [length, end] = [0, start];
  for (let at = start; length < value.length && at - end <= 2; at++) {
    if (text[at] === value[length]) [length, end] = [length + 1, at + 1];
    else if (!INSERTED.test(text[at] ?? '')) break;
  }
  return { length, end };
}

function maskKnown(text: string, known: string[]): string {
  const byStart = new Map<string, string[]>();
  for (const value of new Set(known.flatMap((value) => [value, encodeURIComponent(value.toWellFormed())]))) {
    const start = value.slice(0, SHORTEST);
    const alike = byStart.get(start) ?? [];
    alike.push(value);
    byStart.set(start, alike);
  }
  if (byStart.size === 0) return text;

  const parts: string[] = [];
  let copied = 0;
  for (let at = 0; at < text.length; at++) {
    if (at < copied || INSERTED.test(text[at] ?? '')) continue;
    const start = text
      .slice(at, at + 3 * SHORTEST)
      .split(INSERTED)
      .join('')
      .slice(0, SHORTEST);
    const ends = (byStart.get(start) ?? []).flatMap((value) => {
      const { length, end } = matchAt(text, at, value);
      const isCut = /^\\?(…|\.\.\.)/.test(text.slice(end, end + 4));
      return length === value.length || length >= TELLING_START || isCut ? end : [];
    });
    if (ends.length === 0) continue;
    parts.push(text.slice(copied, at), MASK);
    copied = ends.reduce((a, b) => Math.max(a, b));
  }
  return parts.join('') + text.slice(copied);
}

/** Masks what looks like a secret, and the `known` values wherever they appear, even escaped or cut short. */
export function maskSecrets(text: string, known: string[] = []): string {
  const found = findSecrets(text.replace(/\\(?=[^\sa-z0-9])/gi, '')).map(({ value }) => value);
  return maskKnown(text, [...known, ...found]);
}
