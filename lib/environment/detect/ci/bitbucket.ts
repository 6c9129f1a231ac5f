import { z } from 'zod';
import { anyTable, type RepoFiles } from '../files.ts';
import { type Job, readYaml, text, texts, variables, versionsOfImages } from './job.ts';
import { stepsOf } from './shell.ts';

export const BITBUCKET_FILE = /^bitbucket-pipelines\.yml$/;

const image = z.union([z.object({ name: text }).transform(({ name }) => name), text]).catch('');
const stepSchema = z.object({
  name: text,
  image,
  script: texts,
  services: texts,
  deployment: text,
  trigger: text,
});
const serviceSchema = z.object({ image, variables, environment: variables });

/** Steps lie at any depth, under branches, stages and parallel groups. */
function stepsUnder(value: unknown): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  return 'step' in value ? [value.step] : Object.values(value).flatMap(stepsUnder);
}

export function bitbucketJobs(files: RepoFiles): Job[] {
  const file = readYaml(files.text('.', 'bitbucket-pipelines.yml'));
  const services = anyTable.parse(anyTable.parse(file.definitions).services);
  const pipelines = anyTable.parse(file.pipelines);

  return stepsUnder([pipelines['pull-requests'], pipelines.default, pipelines.branches])
    .map((step) => stepSchema.parse(anyTable.parse(step)))
    .filter(({ deployment, trigger }) => !deployment && trigger !== 'manual')
    .map((step) => ({
      name: step.name,
      env: {},
      steps: stepsOf(step.script.join('\n'), { folder: '.', env: {} }),
      containers: step.services.map((name) => {
        const service = serviceSchema.parse(anyTable.parse(services[name]));
        return {
          image: service.image,
          hosts: [],
          env: { ...service.environment, ...service.variables },
          ports: [],
        };
      }),
      versions: versionsOfImages([step.image || image.parse(file.image)]),
    }));
}
