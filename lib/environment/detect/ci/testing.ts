import type { RuntimeName } from '../../../config/repo-schema.ts';
import { shellPath, shellWord } from '../../../system/shell.ts';
import type { RepoFiles } from '../files.ts';
import { relativeTo } from '../project.ts';
import { BITBUCKET_FILE, bitbucketJobs } from './bitbucket.ts';
import { CIRCLE_FILE, circleJobs } from './circle.ts';
import { COMPOSE_FILE, ENV_FILE } from './compose.ts';
import { expand, SCRIPT_FILES } from './expand.ts';
import { GITHUB_FILES, githubJobs } from './github.ts';
import { GITLAB_FILES, gitlabJobs } from './gitlab.ts';
import type { Job } from './job.ts';
import { type Step, substitute, type Variables, wordsOf } from './shell.ts';

export const CI_FILES = [
  GITHUB_FILES,
  GITLAB_FILES,
  BITBUCKET_FILE,
  CIRCLE_FILE,
  COMPOSE_FILE,
  ENV_FILE,
  SCRIPT_FILES,
];

/** A job whose steps are each followed by all that they run. */
export interface ExpandedJob extends Job {
  calls: Step[][];
}

/** How a repository's CI tests one project. */
export interface CiTesting {
  job?: Job;
  /** All that the job runs. */
  steps: Step[];
  /** The job's own steps that lead to the test runner, each with all that it runs. */
  tests: Step[][];
  /** The job's calls of the test runner. */
  runners: Step[];
  /** All that the job runs before its first test. */
  earlier: Step[];
  /** The steps among those that prepare for the tests, such as migrations, each with all that it runs. */
  preparation: Step[][];
  /** The same inside the test step, such as a migration in a `scripts/test`. */
  innerPreparation: Step[];
  env: Variables;
  versionsOf(runtime: RuntimeName): string[];
}

export const SIDE_JOB =
  /e2e|end.to.end|accept|release|deploy|publish|nightly|bench|fuzz|docs?\b|lint|codeql|sonar|cross|sanit|valgrind|browser|playwright|cypress|canary|smoke|example|multiple|ecosystem|\bold\b/i;
const OUT_OF_BOUNDS =
  /^(sudo|su|docker\S*|podman|kubectl|helm|terraform|ssh|scp|rsync|aws|gcloud|az|gh|curl|wget|apt\S*|apk|brew|systemctl|service|mount|git push)(\s|$)|(?<!migrate )\bdeploy\b|\b(publish|upload)\b|\|\s*(sudo|(ba)?sh)\b|&$/;
export const INSTALLS =
  /^(\S*pip3?|python\S* -m pip|npm|pnpm|yarn|bun|go|cargo|uv|poetry) (install|ci|i|add|sync|get)\b/;
const PREPARES =
  /^(createdb|createuser|psql|mysql|mongosh|cp|mkdir|touch)\s|^(?!echo|which|command|ls|cat|\.?\/?mvn|\.?\/?gradle).*((?<!make)migrat|alembic .*upgrade|\bdb[ :_-](upgrade|push|create|setup|init|seed|reset|prepare)|(setup|create|init)[:_-]?(db|database)|goose .*\bup\b|dbmate|diesel .*setup|sqlx database|prisma generate|compilemessages|collectstatic|pybabel compile)/;
const BUILDS = /^(npm|pnpm|yarn|bun) (run )?(build|compile|prepack|generate|codegen)$/;

/** These belong to CI's own machine or reports, or would undo the sandbox's settings. */
const NOT_FOR_TESTS =
  /^(PATH|HOME|SHELL|USER|TMPDIR|TERM|CI|CC|CXX|AR|ENV|BASH_ENV|TOXENV|GO(PATH|ROOT|BIN|PROXY|FLAGS|OS|ARCH|\w*CACHE|TOOLCHAIN)|JAVA_(HOME|TOOL_OPTIONS)|RUST(DOC)?FLAGS|RUSTC_\w+)$|^(LD|DYLD|GITHUB|GH|GIT|CI|RUNNER|ACTIONS|UV|PIP|PIPENV|POETRY|NPM|YARN|PNPM|CARGO|RUSTUP|MAVEN|GRADLE|XDG|HULA|COVERAGE|COVERALLS|CODECOV|SONAR|SCCACHE)_|COLOR|DOCKER|_PROXY$|CA_(CERTS|BUNDLE)$|^SSL_CERT|^(NODE|PYTHON|GO|JAVA)_VERSION$/i;

/** CI files are only evidence, so a service whose files cannot be read counts as having none. */
export function readJobs(files: RepoFiles): ExpandedJob[] {
  return [githubJobs, gitlabJobs, bitbucketJobs, circleJobs].flatMap((read) => {
    try {
      return read(files).map((job) => ({
        ...job,
        calls: job.steps.slice(0, 200).map((step) => expand(files, step)),
      }));
    } catch {
      return [];
    }
  });
}

/** The variables that the tests may need, and whose values the repository gives in full. */
export function usableVariables(env: Variables): Variables {
  return Object.fromEntries(
    Object.entries(env).filter(
      ([name, value]) =>
        /^[A-Za-z_]\w*$/.test(name) &&
        !NOT_FOR_TESTS.test(name) &&
        !/[$`\0]|^$/.test(value) &&
        `${name}=${value}` !== 'NODE_ENV=production',
    ),
  );
}

/** Whether a step, given with all that it runs, can be repeated in the sandbox as it is written. */
export function isRepeatable([step, ...inner]: Step[]): boolean {
  if (!step || step.isConditional || /^\.\.|^\/|[$~]/.test(step.folder)) return false;
  if (/[$`]/.test(substitute(step.run, usableVariables(step.env)))) return false;
  return [step, ...inner].every(({ run }) => !OUT_OF_BOUNDS.test(run));
}

/** A step with its variables filled in. A pipe is cut off, since it would hide the exit code. */
export function commandOf({ run, env }: Step): string {
  return substitute(run, usableVariables(env)).replace(/\s+(2>&1\s*)?\|\s*tee\b.*/s, '');
}

/** A step as a command for another folder. */
export function runFrom(folder: string, step: Step): string {
  const run = commandOf(step);
  return step.folder === folder ? run : `(cd ${shellPath(relativeTo(folder, step.folder))} && ${run})`;
}

/**
 * Follows the job that is most likely the main test job. `isRunner` knows this project's test runner.
 * `fallbacks` are jobs that run tests in a way that nothing recognizes, such as through a shared action.
 */
export function findCiTesting(
  jobs: ExpandedJob[],
  isRunner: (step: Step) => boolean,
  fallbacks: ExpandedJob[],
): CiTesting {
  const testing = jobs.filter(({ calls }) => calls.flat().some(isRunner));
  const candidates = testing.length > 0 ? testing : fallbacks;
  const main = candidates.filter(({ name }) => !SIDE_JOB.test(name));
  const weight = ({ name, containers }: Job): number => containers.length * 2 + Number(/test/i.test(name));
  const ranked = (main.length > 0 ? main : candidates).toSorted((a, b) => weight(b) - weight(a));
  const [job] = ranked;
  const calls = job?.calls ?? [];

  const tests = calls.filter((call) => call.some(isRunner));
  const earlier = tests[0] ? calls.slice(0, calls.indexOf(tests[0])) : calls;
  const runners = tests.flat().filter(isRunner);
  const isPreparation = (call: Step[]): boolean =>
    isRepeatable(call) &&
    !call.some(({ run }) => INSTALLS.test(run)) &&
    (BUILDS.test(call[0]?.run ?? '') ||
      call.some(({ run }, index) => PREPARES.test(run) && (index === 0 || !/^(cp|mkdir|touch) /.test(run))));
  const preparation = earlier.filter(isPreparation);
  const leadIn = tests[0]?.slice(0, tests[0].findIndex(isRunner)) ?? [];
  const testStep = runners[0] ?? job?.steps.findLast(({ run }) => /test/i.test(run));

  return {
    job,
    steps: calls.flat(),
    tests,
    runners,
    earlier: [...earlier.flat(), ...leadIn],
    preparation,
    innerPreparation: leadIn
      .slice(1)
      .filter((step) => !/^(make|mkdir|touch) |^\S+\.sh\b/.test(step.run) && isPreparation([step])),
    env: usableVariables(
      Object.assign({}, job?.env, ...preparation.map(([step]) => step?.env), testStep?.env),
    ),
    versionsOf: (runtime) => (job ? ranked : jobs).flatMap(({ versions }) => versions[runtime] ?? []),
  };
}

export function looksLikeTestJob({ name }: Job): boolean {
  return /test/i.test(name) && !SIDE_JOB.test(name);
}

/** The words of the first call of the test runner in a folder. */
export function runnerWords({ runners }: CiTesting, folder: string): string[] {
  const step = runners.find((runner) => runner.folder === folder);
  return step ? wordsOf(commandOf(step)) : [];
}

/** Those of a command's options that match, quoted for a shell. Values that only CI knows are left out. */
export function optionsOf(words: string[], withValue: RegExp, alone = /^$/): string[] {
  return words.flatMap((word, index) => {
    const [name = ''] = word.split('=');
    if (alone.test(word)) return word;
    if (!withValue.test(name)) return [];
    const option = word.includes('=') ? [word] : [word, words[index + 1] ?? ''];
    return option.some((part) => /[$`]|^$/.test(part)) ? [] : option.map(shellWord).join(' ');
  });
}
