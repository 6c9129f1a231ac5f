/** A tool's output format. The pattern's named groups are the fields of a finding. */
export interface Format {
  pattern: RegExp;
  /** For tools that print only a location. */
  message?: string;
  /** The offset of the line that contains the message. */
  messageAt?: number;
}

export const NOT_FORMATTED = 'is not formatted';

export const FAILED_TESTS: Format[] = [
  // pytest
  { pattern: /^(?:FAILED|ERROR) (?<test>(?<path>[^\s:]+\.py)(?:::.+?)?)(?: - (?<message>.*))?$/ },
  // unittest
  { pattern: /^(?:FAIL|ERROR): (?<test>\w+ \([\w.]+\).*)$/ },
  // Go
  { pattern: /^\s*--- FAIL: (?<test>\S+)/, messageAt: 1 },
  // Cargo
  { pattern: /^test (?<test>.+?)(?: \(line \d+\))? \.\.\. FAILED$/ },
  // TAP, which is what Node's runner writes to a pipe, and its other reporter
  { pattern: /^\s*not ok \d+ (?:- )?(?<test>(?!.*# TODO).+)$/ },
  { pattern: /^\s*✖ (?<test>.+) \([\d.]+m?s\)$/ },
  // Vitest and Jest
  { pattern: /^\s*FAIL +(?:\|\S+\| )?(?<test>(?<path>\S+) (?:> .+|\[ .+ \]))$/, messageAt: 1 },
  { pattern: /^ {2}● (?<test>(?!Console$).+)$/, messageAt: 2 },
  // Mocha
  { pattern: /^ {4,}\d+\) (?<test>.+)$/ },
  // Maven's Surefire, new and old
  { pattern: /^\[ERROR\] {3}(?<test>[\w$.>]+\.[\w$]+)\S*(?: (?<message>.*))?$/ },
  { pattern: /^(?<test>\w\S*\([\w$.]+\)) +Time elapsed: .*<<< (?:FAILURE|ERROR)!$/, messageAt: 1 },
  // Gradle
  { pattern: /^(?<test>[\w$.]+ > .+) FAILED$/, messageAt: 1 },
  // Bun and AVA
  { pattern: /^\(fail\) (?<test>.+?)(?: \[[\d.]+m?s\])?$/ },
  {
    pattern:
      /^ {2}✘ \[fail\]: (?<test>.+?)(?: (?<message>(?:Error thrown in|Rejected promise returned by) test))?$/,
  },
  // CTest and GoogleTest
  { pattern: /^\s+\d+ - (?<test>.+) \((?<message>Failed|Timeout|SEGFAULT|ILLEGAL|Not Run|Subprocess \w+)\)/ },
  { pattern: /^\[ {2}FAILED {2}\] (?<test>[\w/]+\.[\w/]+).* \(\d+ ms\)$/ },
];

/** A failure in what prepares a test, so that the test itself never ran. */
export const FAILED_BEFORE_TEST =
  /^ERROR \S+\.py|^ERROR: (setUp(Class|Module) |.*\._FailedTest\b)|"before (all|each)" hook|\(Not Run\)/;

/** Node's runner reports a suite as failed beside its tests. */
export const FAILED_SUITE = /^\s+failureType: 'subtestsFailed'/m;
export const TAP_MESSAGE = /^\s+error: (?:'(.*)'|"(.*)"|\|-?\n(.*))$/m;
/** Below these headings, Node's other reporter and Jest list the failed tests again. */
export const FAILURES_REPEATED = ['✖ failing tests:', 'Summary of all failing tests'];

export const DIAGNOSTICS: Format[] = [
  // tsc
  { pattern: /^(?<path>[^(]+)\((?<line>\d+),\d+\): (?<message>.+)$/ },
  // Maven's compiler and Checkstyle
  { pattern: /^\[(?:ERROR|WARN(?:ING)?)\] (?<path>.+?):\[(?<line>\d+)(?:,\d+)?\] (?<message>.+)$/ },
  // Biome, and other tools that print GitHub annotations
  { pattern: /^::(?:error|warning) .*?file=(?<path>[^,]+),line=(?<line>\d+).*?::(?<message>.+)$/ },
  { pattern: /^(?<path>\S+?)(?::(?<line>\d+):\d+)? (?<message>[\w/]+) +(?:FIXABLE +)?━/ },
  // rustc and ruff, in their long forms
  { pattern: /^\s*--> (?<path>.+?):(?<line>\d+):\d+$/, messageAt: -1 },
  // Prettier, ruff, rustfmt and Spotless
  { pattern: /^(?:\[warn\] |Would reformat: |\[ERROR\] {5})(?<path>\S.*)$/, message: NOT_FORMATTED },
  { pattern: /^Diff in (?<path>.+?)(?::| at line )\d+:$/, message: NOT_FORMATTED },
  // Most others: ruff, mypy, Go, Cargo, javac, kotlinc, gcc
  {
    pattern:
      /^(?:vet: |[ew]: |\[(?:ERROR|WARN|ant:checkstyle)\] )*(?<path>[^\s:][^:]*):(?<line>\d+)(?::\d+)?(?::| -)? +(?<message>(?!in \S+$|note: |\w*(?:Error|gaierror|Exception|Failed)$)\S.*)$/,
  },
];

/** ESLint prints a path, and then its findings below it. Formatters list paths with nothing below. */
export const BELOW_A_PATH = /^\s+(?<line>\d+):\d+\s+(?<message>(?:error|warning)\s.+)$/;

/** Jest names a file, and then its failures. */
export const JEST_FILE = /^\s*FAIL +(?<path>\S+)(?: \([\d.]+ m?s\))?$/;
export const JEST_LOAD_FAILURE = 'Test suite failed to run';

/** Signs that a tool stopped early, in which case an existing error may hide a new one. */
export const STOPPED_EARLY =
  /^panic: |^vet: |\[(build|setup) failed\]|error TS([15]\d{3}|6053|2688|18003)\b|errors prevented further checking|stopping after \d+ fail|!! Interrupted: |^error: could not compile|COMPILATION ERROR|Compilation failed|^Bail out!|^Bailed out after/m;
/** Cargo gives the first line for each failed target, and the second only if it went on to the others. */
export const CARGO_FAILED = /^error: (doc)?test failed, to rerun/m;
export const CARGO_WENT_ON = /^error: \d+ targets? failed/m;
/** How package managers echo a script. */
export const ECHOED_COMMAND = /^[>$] .*/gm;
export const BAILS =
  /\s(--bail|--exitfirst|--?failfast|--fail-fast)\b|\b(pytest\b[^&;|]*\s-x|mocha\b[^&;|]*\s-b)\b/;
export const RUNS_TESTS =
  /^\s*(\w+=\S* +)*(\S+ +){0,3}?(\S*\/)?(pytest|unittest|jest|vitest|mocha|ava|tape?|ctest|node .*--test|(go|cargo|bun|npm|yarn|pnpm|make|manage\.py)( run)? test)\b/;

export const WARNING = /^(::warning |\[WARNING\] |w: )|[:\d]\s+warning\b/;

/** The fallback for output that matches none of the formats. */
export const ERROR_LIKE = /\b(errors?|fail(ed|ures?)?|not ok|panic)\b|\wError\b|[✖✗×]|^\S+:\d+(:\d+)?:/i;

export const TOOL_IS_MISSING =
  /No module named '?(pytest|mypy|ruff)\b|no such (sub)?command:|is not installed for the toolchain|in offline mode|No cached version .*offline|disabled by GOPROXY=off|but --offline was specified|JAVA_HOME.* (is not|invalid)/;

/** Node's runner counts a file as a test if it reports none, as when the process exits early. */
export const FILE_AS_TEST = /^(?:(?:not )?ok \d+ - |✔ )\S+\.[cm]?[jt]s(?: \([\d.]+m?s\))?$/gm;
