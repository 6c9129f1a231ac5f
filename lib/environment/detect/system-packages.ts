import { wordsOf } from './ci/shell.ts';
import { type CiTesting, commandOf } from './ci/testing.ts';

type Table = Record<string, string>;

/** Programs and libraries that Debian and conda-forge name alike, apart from `lib` and `-dev`. */
const SAME_NAME = new Set(
  [
    'autoconf automake bison cairo clang cmake ffmpeg flex fontconfig freetype gdal geos gettext ghostscript gmp',
    'graphviz gtest imagemagick jq libarchive libevent libffi libgit2 libiconv libmagic libpcap libpng libpq',
    'libsodium libtiff libtool libuv libvips libwebp libxml2 libxslt lld lz4 meson mold mpfr nasm ncurses openblas',
    'openssl pandoc pango pcre2 pkg-config portaudio proj readline ripgrep snappy sox swig unixodbc yaml zstd',
  ].flatMap((line) => line.split(' ')),
);

const FROM_APT: Table = {
  boost: 'libboost-devel',
  'boost-all': 'libboost-devel',
  bz: 'bzip2',
  'curl4-openssl': 'libcurl',
  'default-libmysqlclient': 'mariadb-connector-c',
  eigen: 'eigen',
  fmt: 'fmt',
  gmock: 'gmock',
  jpeg: 'libjpeg-turbo',
  ldap: 'openldap',
  mariadb: 'mariadb-connector-c',
  mysqlclient: 'mariadb-connector-c',
  'ninja-build': 'ninja',
  pkgconf: 'pkg-config',
  'poppler-utils': 'poppler',
  'protobuf-compiler': 'libprotobuf',
  sasl: 'cyrus-sasl',
  sqlite: 'sqlite',
  ssl: 'openssl',
  'tesseract-ocr': 'tesseract',
  zlib1g: 'zlib',
  zmq: 'zeromq',
};

/** Dependencies that come with no copy of the library or program that they use. */
const OF_DEPENDENCIES: Record<'pypi' | 'npm' | 'cargo', Table> = {
  pypi: {
    mysqlclient: 'mariadb-connector-c pkg-config',
    psycopg: 'libpq',
    'psycopg-c': 'libpq',
    psycopg2: 'libpq',
    pycairo: 'cairo expat zlib pkg-config',
    pygraphviz: 'graphviz',
    pyodbc: 'unixodbc',
    'python-ldap': 'openldap cyrus-sasl',
    'python-magic': 'libmagic',
    weasyprint: 'pango',
  },
  npm: { 'pg-native': 'libpq' },
  cargo: {
    cmake: 'cmake',
    'mysqlclient-sys': 'mariadb-connector-c pkg-config',
    'openssl-sys': 'openssl pkg-config',
    'pq-sys': 'libpq pkg-config',
    'prost-build': 'libprotobuf',
  },
};

/** For tests that start a server themselves. */
const OF_SERVERS: Table = { 'redis-server': 'redis-server', mongod: 'mongodb', initdb: 'postgresql' };

const lookUp = (table: Table, name: string): string[] =>
  Object.hasOwn(table, name) ? (table[name]?.split(' ') ?? []) : [];

export function packagesOfDependencies(registry: keyof typeof OF_DEPENDENCIES, names: string[]): string[] {
  return names.flatMap((name) => lookUp(OF_DEPENDENCIES[registry], name));
}

function fromApt(name: string): string[] {
  const plain = name.replace(/=.*/, '').replace(/-(dev|devel|bin)$/, '');
  const names = [plain, plain.replace(/[\d.-]+$/, '')].flatMap((one) => [one, one.replace(/^lib/, '')]);
  const [known] = names.flatMap((one) => (SAME_NAME.has(one) ? one : lookUp(FROM_APT, one)));
  if (!known) return [];
  return /-dev(el)?$/.test(name) ? [known, 'pkg-config'] : [known];
}

/** The names that a command gives to the system's package manager. */
export function systemInstallsOf(run: string): string[] {
  const isInstall = /^(sudo (-\S+ |\w+=\S+ )*)?(apt(-get)?|apk|dnf|yum) (.* )?(install|add) /.test(run);
  return isInstall ? wordsOf(run) : [];
}

/** What CI installs before the tests, as far as conda-forge is known to have it. The rest is left out. */
export function packagesOfCi({ earlier, tests }: CiTesting): string[] {
  const programs = tests.flat().map((step) => wordsOf(commandOf(step))[0] ?? '');
  return [
    ...earlier.flatMap(({ run }) => systemInstallsOf(run)).flatMap(fromApt),
    ...programs.flatMap((program) => lookUp(OF_SERVERS, program)),
  ];
}

/** The linkers and compiler wrappers that Cargo's settings name for Linux. */
export function packagesOfLinker(settings: string): string[] {
  const tables = settings.replace(/#.*/g, '').split(/^(?=\[)/m);
  const forLinux = tables
    .filter((table) => !/^\[target\.(?!.*(linux-gnu|"linux"|unix))/.test(table))
    .join('\n');
  const named = forLinux.matchAll(
    /(?:linker *= *["']?|-fuse-ld=|rustc-wrapper *= *["'])(?:[\w/]*\/)?(clang|lld|mold|sccache)\b/g,
  );
  return [...named].map(([, program = '']) => program);
}
