import { type ChangedText, isCode, isFixtureOrVendored, type Line, Pool, shapeOf } from './lines.ts';
import { type Placed, placeLines, UNKNOWN } from './sections.ts';
import type { Sighting, Wording } from './sighting.ts';

const FILE: Wording = { kind: 'checks-changed', one: '{names}.' };
const SECTION: Wording = {
  kind: 'checks-changed',
  one: 'The settings of checks are changed, under {names}.',
};
const UNPLACED: Wording = {
  kind: 'checks-changed',
  one: 'This line looks like a setting of a check, though the diff does not show its section.',
};

const named = (...patterns: RegExp[]): RegExp =>
  new RegExp(`(^|/)(${patterns.map(({ source }) => source).join('|')})$`);
const WHOLE_FILES: [string, RegExp][] = [
  ["HULA's configuration", /^\.hula\.ya?ml$/],
  [
    'The CI configuration',
    named(
      /\.(github|gitea|forgejo)\/(workflows|actions)\/.+|\.(circleci|buildkite|woodpecker|ci|husky)\/.+|\.gitlab\/ci\/.+/,
      /\.?(gitlab-ci|travis|drone|cirrus|woodpecker|appveyor|azure-pipelines|bitbucket-pipelines|cloudbuild|buildspec)\.ya?ml|Jenkinsfile/,
    ),
  ],
  [
    'A script that runs checks',
    /^((scripts?|bin|tools|ci)\/)?(run[_-]?)?(tests?|lint|check|ci)\.(sh|bash|ps1|bat)$/,
  ],
  [
    "A test runner's configuration",
    named(
      /\.?(pytest|tox)\.(ini|toml)|noxfile\.py|\.coveragerc|\.?codecov\.ya?ml|\.rspec|\.simplecov|phpunit[\w.]*\.xml(\.dist)?|\.?nextest\.toml/,
      /(jest|vitest|playwright|cypress|karma|ava|wdio)(\.[\w-]+)?\.(config|conf|workspace)\.\w+|\.(mocharc|nycrc|c8rc)(\.\w+)?|mocha\.opts/,
      /testng\.xml|junit-platform\.properties|[^/]+\.runsettings/,
    ),
  ],
  [
    "A linter's or type checker's configuration",
    named(
      /\.(eslint|stylelint|prettier|jshint|oxlint|markdownlint)(rc(\.\w+)?|ignore)|(eslint|stylelint|prettier)\.config\.\w+|(biome|tslint)\.jsonc?/,
      /[tj]sconfig(\.[\w.-]+)?\.json|\.flowconfig|\.flake8|\.?pylintrc|\.?ruff\.toml|\.?mypy\.ini|pyrightconfig\.json|\.bandit|\.isort\.cfg/,
      /\.pre-commit-config\.ya?ml|\.?lefthook\.ya?ml|\.golangci\.\w+|staticcheck\.conf|\.?(clippy|rustfmt|deny)\.toml|\.(rubocop(_todo)?|standard|swiftlint)\.yml/,
      /[\w-]*(checkstyle|spotbugs|findbugs|pmd|detekt)[\w-]*\.(xml|yml)|checkstyle\/.+\.xml|sonar-project\.properties|\.semgrepignore|\.shellcheckrc/,
      /phpstan[\w-]*\.neon(\.dist)?|\.?(psalm|phpcs)[\w-]*\.xml(\.dist)?|\.clang-(tidy|format)|\.globalconfig|[^/]+\.ruleset/,
    ),
  ],
];

const TOOL =
  /pytest|ruff|mypy|flake8|pylint|pyright|pycodestyle|coverage|\b(black|isort|bandit|tox|lints?)\b|jest|mocha|eslint|surefire|failsafe|checkstyle|spotbugs|jacoco|pmd|enforcer|detekt|spotless|ktlint/i;
const TASK =
  /(^|[^a-z])(pre|post)?(tests?|lint|check|typecheck|types|tsc|ci|verify|vet|coverage|e2e|spec|unit)([^a-z]|$)/i;
/** Keys that belong to a check in any section. */
const SETTING =
  /^(addopts|testpaths|norecursedirs|filterwarnings|xfail_strict|fail[_-]under|(extend-|per-file-)?(ignores?|select)|ignore_(errors|missing_imports)|disallow_\w+|disable_error_code|max-line-length|test(PathIgnorePatterns|Match|Regex)|coverageThreshold|skipTests|maven\.test\.\w+(\.ignore)?|testFailureIgnore|failOn(Violation|Error|Warning)|\w+\.skip|NoWarn|TreatWarningsAsErrors|WarningsNotAsErrors|Nullable|RunAnalyzers\w*|IsTestProject)$/;

/** Gives the name of the section if it is one that steers a check, and UNKNOWN if only the line suggests so. */
type Judge = (placed: Placed) => string | undefined;

function bySetting({ within }: Placed): string | undefined {
  const setting = within.find((name) => SETTING.test(name));
  return setting && within[0] === UNKNOWN ? UNKNOWN : setting;
}

const inJson: Judge = (placed) => {
  const { within, value } = placed;
  const [key = '', section] = within.toReversed();
  if (within.some((name) => /ependencies$|^(require(-dev)?|overrides|resolutions|exports)$/.test(name)))
    return undefined;
  if (within.includes('scripts')) {
    const script = within[within.indexOf('scripts') + 1] ?? '';
    return TASK.test(script) ? `scripts.${script}` : undefined;
  }
  const tool = within
    .slice(0, -1)
    .find((name) =>
      /^(jest|mocha|ava|nyc|c8|eslint(Config|Ignore)|prettier|stylelint|xo|standard|lint-staged)$/.test(name),
    );
  const isScript = section === UNKNOWN && TASK.test(key) && /^[a-z][\w-]*( |$)/.test(value);
  return tool ?? (isScript ? UNKNOWN : bySetting(placed));
};

const inTable: Judge = (placed) => {
  const [table = ''] = placed.within;
  if (/dependenc|extras_require/.test(table)) return undefined;
  return TOOL.test(table) ? `[${table}]` : table === UNKNOWN ? bySetting(placed) : undefined;
};

const inXml: Judge = (placed) => {
  const plugin = placed.within.find((name) => name.startsWith('plugin ') && TOOL.test(name));
  const isVersion = placed.within.at(-1) === 'version';
  if (plugin && !isVersion) return plugin.slice('plugin '.length);
  if (
    placed.within[0] === UNKNOWN &&
    /^(ex|in)clude$/.test(placed.within.at(-1) ?? '') &&
    /Test/.test(placed.value)
  )
    return UNKNOWN;
  return placed.within.find((name) => SETTING.test(name));
};

const inGradle: Judge = ({ within, value }) => {
  if (within.some((name) => /^(dependencies|plugins)$/.test(name))) return undefined;
  const block = within.slice(0, -1).find((name) => TOOL.test(name) || TASK.test(name));
  if (block) return block;
  const setting =
    /\b(ignoreFailures|excludeTestsMatching|abortOnError|[aA]llWarningsAsErrors|(test|check)\.(enabled|onlyIf))\b|-Werror/.exec(
      value,
    );
  return (
    setting?.[0] ?? (value.includes('{') && /^(tasks\b.*)?\btest\b/i.test(value) ? within.at(-1) : undefined)
  );
};

const inMakefile: Judge = ({ within: [target = ''], value }) => {
  if (target === UNKNOWN)
    return TOOL.test(value) || /\b(go|cargo|npm) (test|vet|clippy)\b/.test(value) ? UNKNOWN : undefined;
  return TASK.test(target) ? target : undefined;
};

const byLine =
  (pattern: RegExp): Judge =>
  ({ value }) =>
    pattern.exec(value)?.[0];

const MIXED_FILES: [RegExp, Judge][] = [
  [named(/(package|composer)\.json/), inJson],
  [named(/pyproject\.toml|setup\.cfg|Cargo\.toml/), inTable],
  [named(/pom\.xml|[^/]+\.([cf]sproj|vbproj|props)/), inXml],
  [/\.gradle(\.kts)?$/, inGradle],
  [named(/(GNUm|M|m)akefile|[jJ]ustfile/), inMakefile],
  [named(/vite\.config\.\w+/), ({ within }) => (within.includes('test') ? 'test' : undefined)],
  [
    named(/conftest\.py/),
    byLine(/\b(collect_ignore(_glob)?|pytest_(ignore_collect|collection_modifyitems|runtest_makereport))\b/),
  ],
  [named(/\.editorconfig/), byLine(/^dotnet_(analyzer_)?diagnostic/)],
  [named(/maven\.config/), byLine(/skip\w*|failure\.ignore/i)],
];
const VERBS = { create: 'added', delete: 'deleted', modify: 'changed', rename: 'moved' };

/** Without those that only moved, or that only gained a comma or other white space. */
function realChanges<T extends { line: Line }>(removed: T[], added: T[], keyOf: (entry: T) => string): T[] {
  const [before, after] = [new Pool(removed.map(keyOf)), new Pool(added.map(keyOf))];
  return [
    ...added.filter((entry) => !before.take(keyOf(entry))),
    ...removed.filter((entry) => !after.take(keyOf(entry))),
  ];
}

function inWholeFile({ path, action, hunks }: ChangedText, label: string): Sighting[] {
  const marked = (mark: string): { line: Line }[] =>
    hunks
      .flat()
      .flatMap((line) => (line.mark === mark && (isCode(line) || line.text.startsWith('*')) ? { line } : []));
  // In YAML, a line's depth is part of its meaning.
  const isYaml = /\.ya?ml$/.test(path);
  const [first] = realChanges(
    marked('-'),
    marked('+'),
    ({ line }) => (isYaml ? line.indent : '') + shapeOf(line),
  );
  if (!first && action === 'modify') return [];
  return [{ wording: FILE, path, line: first?.line, name: `${label} is ${VERBS[action]}` }];
}

function inSections(file: ChangedText, judge: Judge): Sighting[] {
  const [removed = [], added = []] = (['old', 'new'] as const).map((side) =>
    placeLines(file, side).flatMap((placed) => {
      const section = placed.line.mark === ' ' || !/\w/.test(placed.line.text) ? undefined : judge(placed);
      return section ? { ...placed, section } : [];
    }),
  );
  return realChanges(removed, added, ({ section, line }) => `${section} ${shapeOf(line)}`).map(
    ({ section, line }) => ({
      wording: section === UNKNOWN ? UNPLACED : SECTION,
      path: file.path,
      line,
      name: section,
    }),
  );
}

export function findChangedChecks(files: ChangedText[]): Sighting[] {
  return files.flatMap((file) => {
    const { path, from = path, action } = file;
    if (isFixtureOrVendored(path)) return [];
    const [label] = WHOLE_FILES.find(([, names]) => names.test(path) || names.test(from)) ?? [];
    if (label) return inWholeFile(file, label);
    const [, judge] = MIXED_FILES.find(([names]) => names.test(path)) ?? [];
    // A new package brings scripts of its own, and loosens none.
    return judge && !(action === 'create' && judge === inJson) ? inSections(file, judge) : [];
  });
}
