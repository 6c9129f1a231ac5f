import { coerce, satisfies } from 'semver';
import { isWithin, outermost } from '../../system/paths.ts';
import { shellPath, shellWord } from '../../system/shell.ts';
import type { RepoFiles } from './files.ts';
import { type Ecosystem, nameIn, type Project, relativeTo } from './project.ts';

const SOURCES = /\.(java|kt|groovy|scala)$/;
const POM = /^pom\.xml$/;
const GRADLE_BUILD = ['build.gradle', 'build.gradle.kts'];
const GRADLE_SETTINGS = ['settings.gradle', 'settings.gradle.kts'];
/** The JDKs that each Gradle runs on. */
const JAVA_FOR_GRADLE = { '<5': '8', '<7.3': '>=8 <12', '<8.5': '>=8 <18', '<9': '>=8 <22', '>=9': '>=17' };

const matchesIn = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, match = '']) => match);

/** The JDKs that can compile for a language level. Later ones drop the oldest levels. */
function jdksFor(level: string): string {
  const number = Number(level.replace(/^1[._]/, ''));
  return number < 8 ? `>=8 <${[9, 12, 20][Math.max(0, number - 5)]}` : `>=${number}`;
}

function modulesOf(files: RepoFiles, folder: string): string[] {
  const known = files.allFoldersWith(POM).filter((other) => other !== folder && isWithin(other, folder));
  const listed = matchesIn(files.text(folder, 'pom.xml'), /<module>\s*(?:\.\/)?([^<]*?)\/?\s*<\/module>/g);
  return [
    folder,
    ...known
      .filter((other) => listed.includes(relativeTo(folder, other)))
      .flatMap((other) => modulesOf(files, other)),
  ];
}

function mavenProject(files: RepoFiles, root: string): Project {
  const hasWrapper = files.exists(root, 'mvnw');
  const mvn = `${hasWrapper ? 'sh mvnw' : 'mvn'} -B`;
  const packages = modulesOf(files, root).map((folder) => {
    const pom = files.text(folder, 'pom.xml');
    const artifacts = /<artifactId>\s*([^<\s]*)/g;
    return {
      folder,
      name: matchesIn(pom.replace(/<parent>.*?<\/parent>/s, ''), artifacts)[0] ?? folder,
      needs: matchesIn(pom, artifacts),
    };
  });
  const plugins = [
    { name: 'spotless', artifact: 'spotless-maven-plugin' },
    { name: 'checkstyle', artifact: 'maven-checkstyle-plugin' },
  ].filter(({ artifact }) =>
    files
      .text(root, 'pom.xml')
      .replace(/<reporting>.*?<\/reporting>/s, '')
      .includes(artifact),
  );
  // Otherwise an existing failure in one module would stop the tests of later modules.
  const test = 'test -Dmaven.test.failure.ignore';

  return {
    folder: root,
    packages,
    needs() {
      const poms = packages.map(({ folder }) => files.text(folder, 'pom.xml')).join('\n');
      const levels = matchesIn(
        poms,
        /<(?:(?:maven\.compiler\.)?(?:release|source)|(?:java|jdk)\.version)>\s*((?:1\.)?\d+)\s*</g,
      );
      return {
        runtimes: { java: levels.map(jdksFor) },
        packages: hasWrapper ? [] : ['maven'],
        dependencies: poms,
      };
    },
    commandsFor(affected) {
      const modules = affected.map(({ folder }) => relativeTo(root, folder)).join(',');
      const offline = `${mvn} --offline${affected.length < packages.length ? ` -pl ${shellWord(modules)} -am` : ''}`;
      return {
        setup: [
          ...[test, ...plugins.map(({ name }) => `${name}:check`)].map((goal) => ({
            run: `${mvn} ${goal}`,
            folder: root,
            isBuild: true,
          })),
          // Maven never removes deleted resources from its build output.
          {
            run: `rm -rf ${packages.map(({ folder }) => shellPath(`${relativeTo(root, folder)}/target`)).join(' ')}`,
            folder: root,
          },
        ],
        fixers: plugins
          .filter(({ name }) => name === 'spotless')
          .map(() => ({ run: `${offline} spotless:apply`, folder: root })),
        checks: [
          ...plugins.map(({ name }) => ({
            name: nameIn(name, root),
            run: `${offline} ${name}:check`,
            folder: root,
          })),
          {
            name: nameIn('mvn test', root),
            run: `${offline} ${test}`,
            folder: root,
            isTest: true,
            failsOn: 'Tests run:.*(Failures|Errors): [1-9]|There are test failures|^\\[ERROR\\].*\\bfork',
          },
        ],
      };
    },
  };
}

function gradleProject(files: RepoFiles, root: string): Project {
  const hasWrapper = files.exists(root, 'gradlew');
  const gradle = `${hasWrapper ? 'sh gradlew' : 'gradle'} --no-daemon --continue`;
  const included = matchesIn(files.text(root, ...GRADLE_SETTINGS), /["']:?([\w.:-]+)["']/g);
  const packages = [
    root,
    ...files
      .allFoldersWith(/^build\.gradle(\.kts)?$/)
      .filter((folder) => folder !== root && isWithin(folder, root)),
  ]
    .map((folder) => ({
      folder,
      name: folder === root ? '' : relativeTo(root, folder).replaceAll('/', ':'),
      needs: [
        ...matchesIn(files.text(folder, ...GRADLE_BUILD), /project\(\s*(?:path\s*[:=]\s*)?["']:([^"']+)/g),
        // `projects.coreApi` is another way to write `project(':core-api')`.
        ...matchesIn(files.text(folder, ...GRADLE_BUILD), /\bprojects\.([\w.]+)/g).map((accessor) =>
          accessor.replaceAll('.', ':').replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`),
        ),
      ],
    }))
    .filter(({ folder, name }) => folder === root || included.includes(name));
  const hasSpotless = files.text(root, ...GRADLE_BUILD).includes('spotless');

  return {
    folder: root,
    packages,
    needs() {
      const builds = packages.map(({ folder }) => files.text(folder, ...GRADLE_BUILD)).join('\n');
      const toolchains = matchesIn(builds, /(?:JavaLanguageVersion\.of|jvmToolchain)\((\d+)\)/g);
      const levels = matchesIn(
        builds,
        /sourceCompatibility\s*=?\s*(?:JavaVersion\.VERSION_|["'])?((?:1[._])?\d+)/g,
      );
      const wrapper = files.text(root, 'gradle/wrapper/gradle-wrapper.properties');
      const version = coerce(/gradle-(\d[\d.]*)/.exec(wrapper)?.[1]);
      const usable =
        version && Object.entries(JAVA_FOR_GRADLE).find(([range]) => satisfies(version, range))?.[1];
      return {
        runtimes: { java: [usable ?? undefined, ...toolchains, ...levels.map(jdksFor)] },
        packages: hasWrapper ? [] : ['gradle'],
        dependencies: builds,
      };
    },
    commandsFor(affected) {
      const tasks = affected.some(({ folder }) => folder === root)
        ? ['check']
        : affected.map(({ name }) => shellWord(`:${name}:check`));
      return {
        setup: [{ run: `${gradle} check`, folder: root, isBuild: true }],
        fixers: hasSpotless ? [{ run: `${gradle} --offline spotlessApply`, folder: root }] : [],
        checks:
          tasks.length > 0
            ? [
                {
                  name: nameIn('gradle check', root),
                  run: `${gradle} --offline ${tasks.join(' ')}`,
                  folder: root,
                  isTest: true,
                },
              ]
            : [],
      };
    },
  };
}

export const maven: Ecosystem = {
  name: 'maven',
  manifests: /(^|\/)pom\.xml$/,
  runner: /^(?!.*skipTests)(sh )?(\S*\/)?mvnw? (.* )?(test|verify|package|install)\b/,
  sources: SOURCES,
  findProjects: (files) => outermost(files.foldersWith(POM)).map((folder) => mavenProject(files, folder)),
};

export const gradle: Ecosystem = {
  name: 'gradle',
  manifests: /(^|\/)((build|settings)\.gradle(\.kts)?|gradle-wrapper\.properties)$/,
  runner: /^(sh )?(\S*\/)?gradlew? .*\b(test|check|build)\b/,
  sources: SOURCES,
  findProjects: (files) =>
    outermost(files.foldersWith(/^(build|settings)\.gradle(\.kts)?$/))
      .filter((folder) => !files.has(folder, POM))
      .map((folder) => gradleProject(files, folder)),
};
