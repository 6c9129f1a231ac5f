/** A tool's output format. The pattern's named groups are the fields of a finding. */
export interface Format {
  pattern: RegExp;
  /** For tools that print only a location. */
  message?: string;
  /** The offset of the line that contains the message. */
  messageAt?: number;
}

const NOT_FORMATTED = 'is not formatted';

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
];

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
      /^(?:vet: |[ew]: |\[(?:ERROR|WARN|ant:checkstyle)\] )*(?<path>[^\s:][^:]*):(?<line>\d+)(?::\d+)?(?::| -)? +(?<message>(?!in \S+$|note: |\w*(?:Error|Exception|Failed)$)\S.*)$/,
  },
];

/** ESLint prints a path, and then its findings below it. Formatters list paths with nothing below. */
export const BELOW_A_PATH = /^\s+(?<line>\d+):\d+\s+(?<message>(?:error|warning)\s.+)$/;
export const LISTED_PATH = NOT_FORMATTED;

/** Jest names a file, and then its failures. */
export const JEST_FILE = /^\s*FAIL +(?<path>\S+)(?: \([\d.]+ m?s\))?$/;
export const JEST_LOAD_FAILURE = 'Test suite failed to run';

/** Signs that a tool stopped early, in which case an existing error may hide a new one. */
export const STOPPED_EARLY =
  /^panic: |^vet: |\[(build|setup) failed\]|error TS([15]\d{3}|6053|2688|18003)\b|errors prevented further checking|stopping after \d+ fail|Interrupted: |could not compile|COMPILATION ERROR|Compilation failed|^[>$] .*(&&|--bail)/m;
export const MAY_STOP_EARLY = /&&|\s(-x|--bail|--exitfirst|-failfast)\b/;

export const WARNING = /^(::warning |\[WARNING\] |w: )|[:\d]\s+warning\b/;

/** The fallback for output that matches none of the formats. */
export const ERROR_LIKE = /\b(errors?|fail(ed|ures?)?|not ok|panic)\b|\wError\b|[✖✗×]|^\S+:\d+(:\d+)?:/i;

export const TOOL_IS_MISSING =
  /No module named '?(pytest|mypy|ruff)\b|no such (sub)?command:|is not installed for the toolchain|in offline mode|No cached version .*offline|disabled by GOPROXY=off|but --offline was specified|JAVA_HOME.* (is not|invalid)/;
