import { RUNTIMES } from '../../config/repo-schema.ts';
import type { CiTesting } from './ci/testing.ts';
import { findImage } from './devcontainer.ts';
import type { RepoFiles } from './files.ts';
import type { Project, Requirements } from './project.ts';
import { narrow, rangeOf } from './runtimes.ts';
import { findServices } from './services.ts';
import { packagesOfCi } from './system-packages.ts';

export function requirementsOf(files: RepoFiles, project: Project, ci: CiTesting): Requirements {
  const { runtimes, packages, env, dependencies } = project.needs(ci);
  const found = findServices(files, project.folder, ci, dependencies);
  const ranges = RUNTIMES.flatMap((name) => {
    const required = runtimes[name];
    return required ? [[name, rangeOf(files, project.folder, ci, name, required)]] : [];
  });
  return {
    runtimes: Object.fromEntries(ranges),
    packages: [...packages, ...packagesOfCi(ci)],
    services: found.services,
    env: { ...env, ...found.env },
  };
}

/** One sandbox serves every project. Where two disagree, the first wins. */
export function combine(files: RepoFiles, each: Requirements[]): Requirements {
  const ranges = RUNTIMES.flatMap((name) => {
    const wanted = each.flatMap(({ runtimes }) => runtimes[name] ?? []);
    return wanted.length > 0 ? [[name, narrow(wanted)]] : [];
  });
  const packages = [...new Set(each.flatMap((one) => one.packages))].sort();
  return {
    runtimes: Object.fromEntries(ranges),
    packages: packages.filter((name) => !packages.some((other) => other.startsWith(`${name}=`))),
    services: Object.assign({}, ...each.map(({ services }) => services).reverse()),
    env: Object.assign({}, ...each.map(({ env }) => env).reverse()),
    image: findImage(files),
  };
}
