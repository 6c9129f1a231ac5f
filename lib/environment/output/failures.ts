// Signs, each within one line of output, of why a run of tests failed.

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'));

/** Code did not compile, link or import. */
export const CANNOT_LOAD = anyOf(
  // Python, where `import shop` puts off the failure until `shop.name` is used
  /\b(ImportError|ModuleNotFoundError|IndentationError|TabError)\b|\bmodule '[\w.]+' has no attribute/,
  /<module .*> does not have the attribute|\bERROR collecting |fixture '\w+' not found/,
  // JSON.parse throws this too, while a test runs
  /\bSyntaxError\b(?!.*JSON)/,
  // JavaScript, where Jest and older Vitest turn a missing export into `undefined`
  /Cannot find (module|package)|MODULE_NOT_FOUND|does not provide an export named|Exception during run/,
  /Failed to (resolve import|load url)|Transform failed|\berror TS\d+/,
  /\(0 ?, [\w$.]+\) is not a |__vi(te_ssr)?_import_\d+__\.[\w$]+\)? is not a /,
  // Go and Rust
  /\[(build|setup) failed\]|\berror\[E\d+\]|[Cc]ould(n't| not) compile/,
  // The JVM and .NET
  /COMPILATION ERROR|[Cc]ompilation (failed|failure|error)|cannot find symbol|Unresolved reference/,
  /Task \S*:compile\w* FAILED|\b(NoClassDefFound|NoSuchMethod)Error|\berror CS\d+/,
  // C and its kin
  /^\S+:\d+:\d+: (fatal )?error\b|undefined reference to|ld returned \d+|symbol lookup error/,
  /No rule to make target|\*\*\* \[.*\.o\] Error|ninja: build stopped|CMake Error/,
  // Ruby, PHP, Perl, Elixir and Lua
  /\bLoadError\b|uninitialized constant|Parse error|Class "\S+" not found|Can't locate \S+ in @INC/,
  /\bCompileError\b|module '\S+' not found|\b[Ss]yntax error\b/,
  // Shells
  /^\S+: (line )?\d+: .*(not found|[Cc]an(no|')t open|No such file)/,
);

/** A test compared something and did not agree. Compilers say "expected" too, but not with "got" or "but". */
export const ASSERTS = anyOf(
  /Assertion(Failed)?(Error|Failure)|\b[Aa]ssertion\b.*\bfailed|ERR_ASSERTION/,
  /^\W*(FAIL(ED)?|not ok)\b|\bFAILED$|\bTESTS? FAILED\b|\b[Ff]ailed test\b/,
  /\b([Ee]xpected|[Ww]ant(ed)?)\b.*\b(got|but|actual)\b|\b[Gg]ot\b.*\b(expected|want(ed)?)\b/,
);

/** What a runner says of a failed comparison. Unlike "FAILED", it never says so of a test that did not load. */
export const ASSERTION_ERROR = /Assertion(Failed)?(Error|Failure)|^FAIL: \w+ \(|^assert /;

/** How a name that a module lacks shows under `require` and in Vitest. Any other bare name can give it too. */
export const NOT_CALLABLE = /(?:^|TypeError: |error: ')[\w$]+ is not a (?:function|constructor)/;
export const SCRIPT_FRAME = /([^\s(']+\.[cm]?[jt]sx?):\d+:\d+/;

export const TIMED_OUT = /\b[Tt]est timed out|Exceeded timeout of|Timeout of \d+ms exceeded|Failed: Timeout/;

/** Whatever fails to build or load says "error", or names a line. */
export const MAY_BE_A_TOOL = /error|exception|fatal|panic|traceback|undefined|\.\w+[:(]\d+|\bline \d+/i;

/** What make and the package managers add to any failure. */
export const WRAPPER =
  /^(g?make(\[\d+\])?: |npm (error|ERR!)|\s*ELIFECYCLE|error Command failed|error: script )/;
