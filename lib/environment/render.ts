import { stringify } from 'yaml';
import type { Command } from './detect/project.ts';
import type { Environment } from './environment.ts';

const placeOf = (folder: string): string | undefined => (folder === '.' ? undefined : folder);
const entryOf = ({ run, folder }: Command): string | object => (placeOf(folder) ? { run, folder } : run);
const isEmpty = (value: unknown): boolean => Object.keys(value ?? {}).length === 0;

/** An environment as the text of a `.hula.yml` that gives the same environment. */
export function renderAsConfig(environment: Environment): string {
  const { runtimes, packages, services, image, env, setupInputs, coverage } = environment;
  const optional = Object.entries({ runtimes, packages, services, image, env, setupInputs, coverage });
  const config = {
    ...Object.fromEntries(optional.filter(([, value]) => !isEmpty(value))),
    setup: environment.setup.map(entryOf),
    fixers: environment.fixers.map(entryOf),
    checks: environment.checks.map(({ name, folder, before, run, env: own, timeout, isTest = false }) => ({
      ...{ name, folder: placeOf(folder), before, run, env: own, timeout },
      test: isTest,
    })),
  };
  return stringify(config, { lineWidth: 0, aliasDuplicateObjects: false });
}
