import { z } from 'zod';
import { anyTable, type RepoFiles } from '../files.ts';
import { type Job, readYaml, text, variables, versionsOfImages } from './job.ts';
import { folderFrom, stepsOf } from './shell.ts';

export const CIRCLE_FILE = /^\.circleci\/config\.yml$/;

const runSchema = z.preprocess(
  (step) =>
    typeof Object(step).run === 'string' ? { command: Object(step).run } : anyTable.parse(Object(step).run),
  z.object({ command: text, environment: variables, working_directory: text }),
);
const jobSchema = z.object({
  docker: z.array(z.object({ image: text, name: text, environment: variables })).catch([]),
  environment: variables,
  steps: z.array(runSchema).catch([]),
});

/** A parameter's value comes from the workflow, and counts as unknown. */
const withoutParameters = (source: string): string => source.replace(/<< *[\w-]+\.[\w.-]+ *>>/g, '$$UNKNOWN');

export function circleJobs(files: RepoFiles): Job[] {
  const file = readYaml(withoutParameters(files.text('.', '.circleci/config.yml')));
  return Object.entries(anyTable.parse(file.jobs)).map(([name, raw]) => {
    const executor = anyTable.parse(file.executors)[text.parse(Object(raw).executor)];
    const job = jobSchema.parse({ ...anyTable.parse(executor), ...anyTable.parse(raw) });
    const [main, ...others] = job.docker;
    const env = { ...main?.environment, ...job.environment };
    return {
      name,
      env,
      steps: job.steps.flatMap((step) =>
        stepsOf(step.command, {
          folder: folderFrom('.', step.working_directory),
          env: { ...env, ...step.environment },
        }),
      ),
      containers: others.map((one) => ({
        image: one.image,
        hosts: [one.name],
        env: one.environment,
        ports: [],
      })),
      versions: versionsOfImages([main?.image ?? '']),
    };
  });
}
