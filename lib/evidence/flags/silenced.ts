import { isGenerated } from '../../prompts/generated.ts';
import { kindOf } from '../../search/kinds.ts';
import { type ChangedText, isFixtureOrVendored, type Line, Pool, withoutStrings } from './lines.ts';
import type { Sighting, Wording } from './sighting.ts';

const SILENCED: Wording = {
  kind: 'error-silenced',
  one: 'A check is silenced with {names}.',
  many: 'Checks are silenced in {count} places, with {names}.',
};

const IN_COMMENTS = [
  /(?:(?:ruff|flake8): ?)?noqa|(?:type|pyright|ty): ?ignore|mypy: ?(?:ignore|disable|allow|no)[\w-]*|pyre-(?:ignore|fixme)/,
  /(?:pylint|pytype): ?(?:disable(?:-next)?|skip-file)|nosec|nosemgrep|pragma: ?no ?cover/,
  /(?:es|ox|style)lint-disable(?:-next-line|-line)?|eslint(?= [\w@/-]+: ?["']?(?:off|0))|tslint:disable(?:-next-line|-line)?|jshint ignore/,
  /@ts-(?:ignore|expect-error|nocheck)|biome-ignore(?:-all|-start)?|deno-lint-ignore(?:-file)?|svelte-ignore|\$Flow(?:FixMe|ExpectedError|Ignore)/,
  /(?:istanbul|[cv]8) ignore|nolint(?:nextline|begin)?|lint:(?:file-)?ignore|nosonar|nopmd|checkstyle[: .]{0,2}(?:off|stop)|suppress checkstyle|revive:disable[\w-]*|noinspection|ktlint-disable/,
  /(?:rubocop|standard|swiftlint): ?(?:disable|todo)|steep:ignore|typed: ignore|resharper disable|cppcheck-suppress|shellcheck disable/,
  /fmt: ?(?:off|skip)|prettier-ignore|clang-format off|spotless:off|isort: ?skip\w*/,
  /@phpstan-ignore(?:-next-line|-line)?|@psalm-suppress|phpcs:(?:ignore(?:File)?|disable)|@codingStandardsIgnore\w*|@SuppressWarnings/,
];
const IN_CODE = [
  /#!?\[rustfmt::skip\]/,
  /@(?:file:|[a-z.]{1,50})?Suppress(?:Warnings|FBWarnings|Lint)?(?=\()|@(?:typing\.)?no_type_check/,
  /#!?\[(?:cfg_attr\([^()]{1,60}, ?)?(?:allow|expect)(?=\()/,
  /# ?pragma (?:warning ?\(? ?(?:disable|suppress)|(?:GCC|clang) diagnostic ignored)|#nullable disable|\bSuppressMessage(?=\()/,
];
const either = (patterns: RegExp[]): string => patterns.map(({ source }) => source).join('|');
const COMMENT_DIRECTIVE = new RegExp(
  `(?:#|//|/\\*|^\\s{0,80}\\*|<!--|;(?= pylint))[ \\t*]{0,4}(${either(IN_COMMENTS)})(?![\\w-])`,
  'dgi',
);
const CODE_DIRECTIVE = new RegExp(`(${either(IN_CODE)})`, 'dg');
/** The list of rules that follows a directive, without the reason that may follow the list. */
const RULES = /^[:=[( {]{0,3}(?:value ?= ?\{?)?((?:["']?[\w@][\w@/:.-]*["']?(?:, ?)?)+)/;
/** After these come only words for people. */
const TAKES_NO_RULES = /^(@ts-|nosonar|nopmd|pragma|istanbul|[cv]8 )/i;
/** Tests provoke these warnings of Java's compiler on purpose. */
const USUAL_IN_TESTS = /^(serial|resource|unused|deprecation|unchecked|rawtypes)$/;
const LONGEST_READ = 2_000;

interface Silencer {
  line: Line;
  directive: string;
  /** Empty where it silences every rule. */
  rules: string[];
  shown: string;
}

function silencersOn(line: Line): Silencer[] {
  const text = line.whole.slice(-LONGEST_READ);
  if (!/[#/*@<[]/.test(text)) return [];
  const matches = [...text.matchAll(COMMENT_DIRECTIVE), ...text.matchAll(CODE_DIRECTIVE)].slice(0, 3);
  return matches.flatMap((match): Silencer | [] => {
    const [start = 0, end = 0] = match.indices?.[1] ?? [];
    const before = withoutStrings(text.slice(0, match.index)).replaceAll('""', '');
    // A quote that is still open, before any comment has started, means that it is in a string.
    const [opener = ''] = /["`]|(?<![\w&<])'|(^|\s)(#|\/\/)/.exec(before) ?? [];
    if (/["'`]/.test(opener)) return [];

    const directive = text.slice(start, end);
    const after = text.slice(end, end + 200);
    const isProse =
      TAKES_NO_RULES.test(directive) ||
      (/(noqa|ignore|nolint)$/i.test(directive) && /^ [a-z]+( |$)/.test(after));
    const rules = (isProse ? '' : (RULES.exec(after)?.[1] ?? ''))
      .split(',')
      .map((rule) => rule.replace(/["' ]|:$/g, ''))
      .filter(Boolean);
    const name = directive.replace(/^#!?\[.*?(allow|expect)$/, '#[$1]');
    const shown = rules.length > 0 ? `${name} (${rules.join(', ')})` : name;
    // On the line or above it, a directive silences the same.
    return {
      line,
      directive: directive
        .toLowerCase()
        .replace(/-next-line/, '-line')
        .replaceAll(' ', ''),
      rules,
      shown,
    };
  });
}

function keysOf({ directive, rules }: Silencer): string[] {
  return rules.length > 0 ? rules.map((rule) => `${directive} ${rule}`) : [directive];
}

/** Those that no removed one accounts for. Naming the rules of one that silenced them all is no news. */
function unaccounted(added: Silencer[], removed: Pool): Silencer[] {
  return added.filter(
    (one) => !keysOf(one).every((key) => removed.take(key)) && !removed.take(one.directive),
  );
}

function isUsual(path: string, { rules }: Silencer): boolean {
  return kindOf(path) === 'test' && rules.length > 0 && rules.every((rule) => USUAL_IN_TESTS.test(rule));
}

export function findSilenced(files: ChangedText[]): Sighting[] {
  const read = files
    .filter(({ path }) => !['doc', 'foreign'].includes(kindOf(path)) && !isFixtureOrVendored(path))
    .filter(
      ({ path, hunks }) =>
        !isGenerated(
          path,
          hunks[0]
            ?.slice(0, 10)
            .map(({ text }) => text)
            .join('\n'),
        ),
    )
    .map(({ path, hunks }) => {
      const marked = (mark: string): Silencer[] =>
        hunks
          .flat()
          .filter((line) => line.mark === mark)
          .flatMap(silencersOn);
      const removed = marked('-');
      const pool = new Pool(removed.flatMap(keysOf));
      const added = unaccounted(marked('+'), pool);
      return { path, added, spare: removed.flatMap(keysOf).filter((key) => pool.take(key)) };
    });

  const moved = new Pool(read.flatMap(({ spare }) => spare));
  return read.flatMap(({ path, added }) =>
    added
      .filter((one) => !keysOf(one).every((key) => moved.take(key)) && !isUsual(path, one))
      .map(({ line, shown }) => ({ wording: SILENCED, path, line, name: shown })),
  );
}
