import { z } from 'zod';
import { anyTable, type RepoFiles } from '../files.ts';
import { type Job, readYaml, resolved, text, texts, variables, versionsOfImages } from './job.ts';
import { stepsOf, substitute, type Variables } from './shell.ts';

export const GITLAB_FILES = /^(\.gitlab-ci|\.gitlab\/.+|\.?ci\/.+)\.ya?ml$/;

type Table = Record<string, unknown>;

const image = z.preprocess(
  (value) => (typeof value === 'string' ? { name: value } : anyTable.parse(value)),
  z.object({ name: text, alias: text, variables, command: texts }),
);
const jobSchema = z.object({
  image: image.optional(),
  services: z.array(image).catch([]),
  variables,
  before_script: texts,
  script: texts,
  when: text,
  parallel: z.object({ matrix: z.array(z.record(z.string(), texts)) }).catch({ matrix: [] }),
});

function merged(tables: Table[]): Table {
  const all = tables.map((table) => variables.parse(table.variables));
  return Object.assign({}, ...tables, { variables: Object.assign({}, ...all) });
}

function withParents(file: Table, name: string, depth = 0): Table {
  const job = anyTable.parse(file[name]);
  const parents = depth < 4 ? texts.parse(job.extends).slice(0, 5) : [];
  return merged([...parents.map((parent) => withParents(file, parent, depth + 1)), job]);
}

/** `!reference [.job, script]` is read as a list of its two names. */
function withReferences(file: Table, script: unknown): unknown {
  if (!Array.isArray(script)) return script;
  const [job, key] = script;
  const referred = script.length === 2 && Object.hasOwn(file, job) && anyTable.parse(file[job])[key];
  return referred || script.map((line) => withReferences(file, line));
}

export function gitlabJobs(files: RepoFiles): Job[] {
  const main = readYaml(files.text('.', '.gitlab-ci.yml'));
  const included = texts.parse([main.include].flat().map((entry) => Object(entry).local ?? entry));
  const file = merged([...included.map((path) => readYaml(files.text('.', path))), main]);
  const { image: sharedImage, services, before_script, variables: shared } = file;
  const defaults = { image: sharedImage, services, before_script, ...anyTable.parse(file.default) };

  return Object.keys(file).flatMap((name) => {
    const raw = merged([{ ...defaults, variables: shared }, withParents(file, name)]);
    const scripts = ['script', 'before_script'].map((key) => [key, withReferences(file, raw[key])]);
    const job = jobSchema.parse({ ...raw, ...Object.fromEntries(scripts) });
    if (name.startsWith('.') || job.script.length === 0 || job.when === 'manual') return [];

    const axes = job.parallel.matrix.flatMap((entry) => Object.entries(entry));
    const first: Variables = Object.fromEntries(axes.map(([key, [value = '']]) => [key, value]).reverse());
    const env = resolved({ ...job.variables, ...first });
    const variants = axes.flatMap(([key, values]) => values.map((value) => ({ ...env, [key]: value })));
    return {
      name,
      env,
      steps: stepsOf([...job.before_script, ...job.script].join('\n'), { folder: '.', env }),
      containers: job.services.map((service) => {
        const named = substitute(service.name, env);
        return {
          image: named,
          hosts: [named.replace(/:.*/, '').replaceAll('/', '-'), ...service.alias.split(/[\s,]+/)],
          env: { ...env, ...resolved(service.variables, env) },
          ports: [],
          command: service.command.join(' '),
        };
      }),
      versions: versionsOfImages([env, ...variants].map((one) => substitute(job.image?.name ?? '', one))),
    };
  });
}
