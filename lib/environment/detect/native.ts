import { isWithin, outermost } from '../../system/paths.ts';
import { shellWord } from '../../system/shell.ts';
import type { RepoFiles } from './files.ts';
import { MAKEFILE, makeRules } from './makefile.ts';
import { type Ecosystem, nameIn, type Project } from './project.ts';

const SOURCES = /\.(c|cc|cpp|cxx|h|hh|hpp|hxx)$/;
const LISTS = /^CMakeLists\.txt$/;
const HAS_TESTS = /\b(enable_testing|add_test|\w+_discover_tests)\s*\(|include\s*\(\s*CTest/i;
const TEST_OPTION = /option\s*\(\s*((?:\w+_)?(?:(?:BUILD|ENABLE|WITH)_)(?:UNIT_?)?TEST(?:S|ING)?)\b/gi;
/** Long-term releases of the common systems have at least this CMake. */
const COMMON_MINOR = 22;

/** The conda-forge package for each name that `find_package` takes. */
const FOUND_PACKAGES: Record<string, string> = {
  Boost: 'libboost-devel',
  CURL: 'libcurl',
  Catch2: 'catch2',
  Eigen3: 'eigen',
  GTest: 'gtest gmock',
  OpenSSL: 'openssl',
  PkgConfig: 'pkg-config',
  SQLite3: 'sqlite',
  ZLIB: 'zlib',
  doctest: 'doctest',
  fmt: 'fmt',
  nlohmann_json: 'nlohmann_json',
  spdlog: 'spdlog',
};

function listsUnder(files: RepoFiles, root: string): string {
  const folders = files.allFoldersWith(LISTS).filter((folder) => isWithin(folder, root));
  return folders.map((folder) => files.text(folder, 'CMakeLists.txt').replace(/#.*/g, '')).join('\n');
}

function compilersFor(files: RepoFiles, root: string): string[] {
  const has = (name: RegExp): boolean => files.paths.some((path) => name.test(path) && isWithin(path, root));
  return [...(has(/\.c$/) ? ['c-compiler'] : []), ...(has(/\.(cc|cpp|cxx)$/) ? ['cxx-compiler'] : [])];
}

function cmakeProject(files: RepoFiles, folder: string): Project {
  const [own, all] = [files.text(folder, 'CMakeLists.txt'), listsUnder(files, folder)];
  const [, major, minor] = /cmake_minimum_required\s*\(\s*VERSION\s+(\d+)\.(\d+)/i.exec(own) ?? [];
  const isRecent = Number(major) > 3 || (major === '3' && Number(minor) > COMMON_MINOR);
  // Those that are found only under a condition are indented.
  const required = Object.entries(FOUND_PACKAGES).filter(([name]) =>
    new RegExp(`^find_package\\s*\\(\\s*${name}\\b[^)]*REQUIRED`, 'm').test(all),
  );
  const build = `~/cmake-build/${shellWord(folder === '.' ? 'root' : `in/${folder}`)}`;
  const options = [...own.matchAll(TEST_OPTION)].map(([, name]) => ` -D${name}=ON`).join('');
  const configure = `cmake -S . -B ${build} -DCMAKE_POLICY_VERSION_MINIMUM=3.5${options}`;
  const compile = `${configure} && cmake --build ${build} --parallel 4`;
  const check = HAS_TESTS.test(all)
    ? {
        name: nameIn('ctest', folder),
        run: `${compile} && cd ${build} && ctest --output-on-failure`,
        isTest: true,
      }
    : { name: nameIn('cmake', folder), run: compile };

  return {
    folder,
    packages: [{ folder, name: folder, needs: [] }],
    needs: () => ({
      runtimes: {},
      packages: [
        isRecent ? 'cmake=4' : 'cmake',
        'make',
        ...compilersFor(files, folder),
        ...required.flatMap(([, names]) => names.split(' ')),
      ],
      dependencies: '',
    }),
    // Configuring downloads what `FetchContent` names.
    commandsFor: () => ({
      setup: /FetchContent|CPMAddPackage/i.test(all) ? [{ run: configure, folder }] : [],
      fixers: [],
      checks: [{ ...check, folder }],
    }),
  };
}

function testTargetIn(files: RepoFiles, folder: string): string | undefined {
  const rules = makeRules(files, folder);
  // Where both exist, GNU's `check` often prepares for `test`. Elsewhere it means linting.
  const isNative = compilersFor(files, folder).length > 0;
  return (isNative ? ['check', 'test', 'tests'] : ['test', 'tests', 'check']).find((target) =>
    rules.has(target),
  );
}

function makeProject(files: RepoFiles, folder: string, target: string): Project {
  return {
    folder,
    packages: [{ folder, name: folder, needs: [] }],
    needs: () => ({ runtimes: {}, packages: ['make', ...compilersFor(files, folder)], dependencies: '' }),
    commandsFor: () => ({
      setup: [],
      fixers: [],
      checks: [{ name: nameIn(`make ${target}`, folder), run: `make ${target}`, folder, isTest: true }],
    }),
  };
}

const isFree = (folder: string, taken: Project[]): boolean =>
  !taken.some((one) => isWithin(folder, one.folder));
const RUNNER = /^(ctest\b|make (.* )?(tests?|check)\b|cmake --build )/;

/** Inside another language's project, CMake builds an extension, unless it has tests of its own. */
export const cmake: Ecosystem = {
  name: 'cmake',
  manifests: /(^|\/)CMakeLists\.txt$/,
  sources: SOURCES,
  runner: RUNNER,
  findProjects: (files, taken) =>
    outermost(files.foldersWith(LISTS))
      .filter((folder) => /^\s*project\s*\(/im.test(files.text(folder, 'CMakeLists.txt')))
      .filter((folder) =>
        HAS_TESTS.test(listsUnder(files, folder))
          ? folder === '.' || isFree(folder, taken)
          : isFree(folder, taken) && !testTargetIn(files, folder),
      )
      .map((folder) => cmakeProject(files, folder)),
};

/** A Makefile above or inside other projects only calls their tools, so it counts where there are none. */
export const make: Ecosystem = {
  name: 'make',
  manifests: MAKEFILE,
  repeatsTestStep: true,
  sources: SOURCES,
  runner: RUNNER,
  findProjects: (files, taken) =>
    outermost(files.foldersWith(MAKEFILE)).flatMap((folder) => {
      const hasOwnCode = files.paths.some(
        (path) => SOURCES.test(path) && isWithin(path, folder) && isFree(path, taken),
      );
      const isAlone =
        isFree(folder, taken) && (hasOwnCode || !taken.some((one) => isWithin(one.folder, folder)));
      const target = isAlone && testTargetIn(files, folder);
      return target ? makeProject(files, folder, target) : [];
    }),
};
