import { join } from 'node:path';
import { coerce, minVersion, Range, type SemVer } from 'semver';
import type { RuntimeName } from '../../config/repo-schema.ts';

interface Language {
  title: string;
  /** Prints the version first. */
  probe: string;
  /** The conda-forge package that has the version, and any that go with it. */
  packages: [string, ...string[]];
  /** How many numbers of a version name a release line. */
  line: 1 | 2;
  /** Runs in the new prefix. */
  finish?: string;
  variables?(prefix: string): Record<string, string>;
  /** A version manager's variable, and a command that prints its default, which a repository's own file would override. */
  pin?: [variable: string, command: string];
}

export const LANGUAGES: Record<RuntimeName, Language> = {
  node: {
    title: 'Node',
    probe: 'node --version',
    packages: ['nodejs'],
    line: 1,
    // Native add-ons are built against these headers, with no download.
    variables: (prefix) => ({ npm_config_nodedir: prefix }),
  },
  bun: {
    title: 'Bun',
    probe: 'bun --version',
    packages: ['bun', 'libsqlite'],
    line: 1,
    // conda-forge's build looks for the library under this name.
    finish: 'ln -sf libsqlite3.so.0 lib/sqlite3',
  },
  python: {
    title: 'Python',
    probe: 'python3 --version',
    packages: ['python', 'pip'],
    line: 2,
    variables: (prefix) => ({ UV_PYTHON: join(prefix, 'bin/python3') }),
    pin: ['PYENV_VERSION', 'pyenv version-name'],
  },
  go: {
    title: 'Go',
    probe: 'go version',
    // The package `go` would bring a C compiler of its own.
    packages: ['go-nocgo'],
    line: 2,
    variables: (prefix) => ({ GOROOT: join(prefix, 'go'), GOTOOLCHAIN: 'local', CC: 'cc', CXX: 'c++' }),
  },
  java: {
    title: 'Java',
    probe: 'javac -version',
    packages: ['openjdk'],
    line: 1,
    variables: (prefix) => ({ JAVA_HOME: join(prefix, 'lib/jvm') }),
  },
  rust: {
    title: 'Rust',
    probe: 'rustc --version',
    packages: ['rust'],
    line: 2,
    pin: ['RUSTUP_TOOLCHAIN', 'rustup show active-toolchain'],
  },
};

export function versionIn(name: RuntimeName, output: string): SemVer | null {
  // Java 8 calls itself 1.8.
  return coerce(name === 'java' ? output.replace(/\b1\.(?=[5-8]\.)/, '') : output);
}

/** The specs to try: the range's oldest release line, which the project is sure to support, and then all of it. */
export function condaChoices(name: RuntimeName, range: string): string[][] {
  const { packages, line } = LANGUAGES[name];
  const [main, ...others] = packages;
  const alternatives = new Range(range).set.map((comparators) =>
    comparators.flatMap(({ value, operator }) =>
      value ? `${operator ? '' : '=='}${value.replace(/-.*/, '')}` : [],
    ),
  );
  const specOf = (...more: string[]): string =>
    alternatives.map((bounds) => [...bounds, ...more].join(',') || '*').join('|');

  const oldest = minVersion(range);
  const oldestLine =
    oldest && oldest.version !== '0.0.0' && oldest.version.split('.').slice(0, line).join('.');
  const specs = [...(oldestLine ? [specOf(`${oldestLine}.*`)] : []), specOf()];
  return specs.map((spec) => [`${main} ${spec}`, ...others]);
}
