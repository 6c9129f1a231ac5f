import { posix } from 'node:path';
import { z } from 'zod';
import type { RuntimeName } from '../../../config/repo-schema.ts';
import { anyTable, type RepoFiles } from '../files.ts';
import { type Context, interpolate, mayRun } from './expressions.ts';
import {
  type Container,
  type Job,
  readYaml,
  text,
  texts,
  type Versions,
  variables,
  versionsOfImages,
} from './job.ts';
import { folderFrom, stepsOf, type Variables } from './shell.ts';

export const GITHUB_FILES = /^\.(github|gitea|forgejo)\/(workflows\/[^/]+|actions\/.+\/action)\.ya?ml$/;

const stepSchema = z.object({
  if: text,
  run: text,
  uses: text,
  with: variables,
  env: variables,
  'working-directory': text,
});
const steps = z.array(stepSchema).catch([]);
const defaults = z
  .object({ run: z.object({ 'working-directory': text }) })
  .transform(({ run }) => run['working-directory'])
  .catch('');
const container = z.preprocess(
  (value) => (typeof value === 'string' ? { image: value } : anyTable.parse(value)),
  z.object({ image: text, env: variables, ports: texts }),
);
const jobSchema = z.object({
  if: text,
  'runs-on': texts,
  env: variables,
  defaults,
  container: container.optional(),
  services: z.record(z.string(), container).catch({}),
  strategy: z.object({ matrix: anyTable }).catch({ matrix: {} }),
  steps,
});
const workflowSchema = z.object({ on: z.unknown().optional(), env: variables, defaults, jobs: anyTable });
const actionSchema = z.object({ inputs: anyTable, runs: z.object({ steps }).catch({ steps: [] }) });

type Combination = Record<string, unknown>;

const OTHER_SYSTEMS = /windows|macos|darwin/i;
const UNUSUAL = /pypy|graal|nightly|beta|-dev\b|^\d\.\d+t$/;
const VERSION_INPUTS: Record<string, RuntimeName> = {
  'node-version': 'node',
  'bun-version': 'bun',
  'python-version': 'python',
  'go-version': 'go',
  'java-version': 'java',
};

/** The first is the one to follow. The others each differ from it, so that every value occurs. */
function combinationsOf({ include, exclude: _exclude, ...axes }: Combination): Combination[] {
  const isOrdinary = (value: unknown): boolean =>
    !OTHER_SYSTEMS.test(JSON.stringify(value)) && !UNUSUAL.test(String(value));
  const lists = Object.entries(axes).map(([key, values]): [string, unknown[]] => [
    key,
    [values].flat().filter(isOrdinary),
  ]);
  const plain = Object.fromEntries(lists.map(([key, values]) => [key, values[0] ?? [axes[key]].flat()[0]]));
  const added = z.array(anyTable).catch([]).parse(include).filter(isOrdinary);
  const fitting = added.filter((entry) =>
    lists.every(([key]) => !(key in entry) || entry[key] === plain[key]),
  );
  const first = Object.assign({}, ...(lists.length > 0 ? fitting : fitting.slice(0, 1)), plain);
  const variants = lists.flatMap(([key, values]) => values.map((value) => ({ [key]: value })));
  return [first, ...[...variants, ...added].slice(0, 60).map((variant) => ({ ...first, ...variant }))];
}

function filled(env: Variables, context: Context): Variables {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, interpolate(value, context)]));
}

/** The steps that run, with their expressions filled in, and the repository's own actions in place. */
function flatten(files: RepoFiles, list: z.infer<typeof steps>, context: Context, depth = 0): typeof list {
  return list.flatMap((step) => {
    if (!mayRun(step.if, context)) return [];
    const [inputs, env] = [filled(step.with, context), filled(step.env, context)];
    if (!step.uses.startsWith('./') || depth > 1) {
      const own = { ...context, env: { ...Object(context.env), ...env } };
      const folder = interpolate(step['working-directory'], own);
      return { ...step, env, with: inputs, run: interpolate(step.run, own), 'working-directory': folder };
    }
    const action = actionSchema.parse(readYaml(files.text(step.uses, 'action.yml', 'action.yaml')));
    const fallbacks = Object.entries(action.inputs).map(([name, input]) => [name, Object(input).default]);
    const inner = { ...context, inputs: { ...Object.fromEntries(fallbacks), ...inputs } };
    return flatten(files, action.runs.steps, inner, depth + 1);
  });
}

/** Actions that start a database name their inputs alike, so one is read as the container that it stands for. */
function containerOfAction(uses: string, inputs: Variables): Container[] {
  const [image] = /postgres|mysql|mariadb|redis|valkey|mongo/i.exec(uses.split('/')[1] ?? '') ?? [];
  if (!image) return [];
  const input = (name: RegExp): string => Object.entries(inputs).find(([key]) => name.test(key))?.[1] ?? '';
  const env = {
    USER: input(/user(name)?$/),
    PASSWORD: input(/(?<!root.)password$/),
    ROOT_PASSWORD: input(/root.password$/),
    DATABASE: input(/(db|database)$/),
  };
  return [{ image: `${image.toLowerCase()}:${input(/version$/)}`, hosts: [], env, ports: [input(/port$/)] }];
}

function jobOf(
  files: RepoFiles,
  name: string,
  workflow: z.infer<typeof workflowSchema>,
  raw: unknown,
): Job[] {
  const job = jobSchema.parse(anyTable.parse(raw));
  const combinations = combinationsOf(job.strategy.matrix);
  const contexts = combinations.map((matrix) => {
    const known = { matrix, runner: { os: 'Linux' }, github: { event_name: 'pull_request', workspace: '.' } };
    const outer = filled(workflow.env, known);
    const own = filled({ ...job.env, ...job.container?.env }, { ...known, env: outer });
    return { ...known, env: { ...outer, ...own } };
  });
  const [context] = contexts;
  if (!context || !mayRun(job.if, context)) return [];
  if (OTHER_SYSTEMS.test(interpolate(job['runs-on'].join(), context))) return [];

  const versions: Versions = versionsOfImages(
    contexts.map((one) => interpolate(job.container?.image ?? '', one)),
  );
  for (const step of contexts.flatMap((one) => flatten(files, job.steps, one))) {
    for (const [input, runtime] of Object.entries(VERSION_INPUTS))
      versions[runtime]?.push(...(step.with[input]?.trim().split('\n') ?? []));
  }

  const own = flatten(files, job.steps, context);
  const env: Variables = { ...context.env };
  const commands = own.flatMap((step) => {
    const folder = step['working-directory'] || interpolate(job.defaults || workflow.defaults, context);
    const found = stepsOf(step.run, { folder: folderFrom('.', folder), env: { ...env, ...step.env } });
    for (const { run, isConditional } of found) {
      const [, key, value = ''] = /^echo ["']?(\w+)=(.*?)["']? *>> *"?\$\{?GITHUB_ENV/.exec(run) ?? [];
      if (key && !isConditional) env[key] = value;
    }
    return found;
  });
  const services = Object.entries(job.services).map(([host, service]) => ({
    image: interpolate(service.image, context),
    hosts: [host],
    env: filled(service.env, context),
    ports: service.ports.map((port) => interpolate(port, context)),
  }));
  const valuesIn = (list: Combination[]): string[] =>
    list.flatMap(Object.values).map((one) => JSON.stringify(one));
  return [
    {
      name,
      env,
      steps: commands,
      containers: [...services, ...own.flatMap((step) => containerOfAction(step.uses, step.with))],
      versions,
      matrix: { chosen: valuesIn(combinations.slice(0, 1)), all: valuesIn(combinations) },
    },
  ];
}

/** The Linux jobs that a pull request or a push can start. */
export function githubJobs(files: RepoFiles): Job[] {
  return files.paths
    .filter((path) => GITHUB_FILES.test(path) && path.includes('/workflows/'))
    .flatMap((path) => {
      const workflow = workflowSchema.parse(readYaml(files.text('.', path)));
      if (!/push|pull_request|workflow_call|merge_group/.test(JSON.stringify(workflow.on ?? 'push')))
        return [];
      return Object.entries(workflow.jobs).flatMap(([id, job]) =>
        jobOf(files, `${posix.parse(path).name} ${id}`, workflow, job),
      );
    });
}
