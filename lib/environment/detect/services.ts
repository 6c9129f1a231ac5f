import { posix } from 'node:path';
import {
  SERVICES,
  type Service,
  type ServiceName,
  type Services,
  serviceSchema,
} from '../../config/repo-schema.ts';
import { composeContainers, composeFileFor } from './ci/compose.ts';
import { type Container, variables } from './ci/job.ts';
import { type Step, substitute, type Variables, valuesOf, wordsOf } from './ci/shell.ts';
import { type CiTesting, usableVariables } from './ci/testing.ts';
import type { RepoFiles } from './files.ts';
import { systemInstallsOf } from './system-packages.ts';

interface Kind {
  port: number;
  /** Its images, and its name in a matrix or a command. */
  names: RegExp;
  /** The part of an image that gives this server's own version. */
  version: RegExp;
  /** Its client libraries, in any language. */
  drivers: RegExp;
}

const KINDS: Record<ServiceName, Kind> = {
  postgres: {
    port: 5432,
    names: /postgres|postgis|pgvector|timescale/,
    version: /(?:(?:postgres(?:ql)?|postgis):|[:-]pg)(9\.\d|\d\d)/,
    drivers: /psycopg|asyncpg|postgres|"pg"|\/pgx\b|lib\/pq\b/,
  },
  mysql: {
    port: 3306,
    names: /mysql|mariadb|percona/,
    version: /mysql(?:-server)?:(\d+(?:\.\d+)?)/,
    drivers: /mysql|mariadb/,
  },
  redis: {
    port: 6379,
    names: /redis|valkey/,
    version: /redis:(\d+)/,
    drivers: /redis|redigo|valkey|"bull(mq)?"/,
  },
  mongodb: { port: 27017, names: /mongo/, version: /mongo(?:db)?:(\d+)/, drivers: /mongo|\bmotor\b/ },
};

/** Dashboards and proxies carry their server's name. */
const ACCESSORY = /admin|express|commander|insight|exporter|bouncer|backup|postgrest|proxy|sentinel|cluster/;
const STARTS_BY_HAND =
  /\b(systemctl (re)?start \S+|service \S+ (re)?start|init\.d\/\S+ start)|\b(redis-server|mongod|mysqld|pg_ctl(cluster)?)\b/;

function kindOf({ image }: Container): ServiceName | undefined {
  const name = posix.basename(image).replace(/[:@].*/, '');
  return ACCESSORY.test(name) ? undefined : SERVICES.find((kind) => KINDS[kind].names.test(name));
}

function publishedPort({ ports }: Container, usual: number): number {
  const published = ports.map((port) => /^(?:[\d.]+:(?=\d+:))?(\d+)/.exec(port)?.[1]).find(Boolean);
  return Number(published ?? usual);
}

function serviceOf(kind: ServiceName, container: Container): Service {
  const { image, hosts, env, command = '' } = container;
  const prefix = {
    postgres: 'POSTGRES(QL)?',
    mysql: 'MYSQL|MARIADB',
    redis: 'REDIS',
    mongodb: 'MONGO(DB|_INITDB(_ROOT)?)',
  };
  const setting = (name: string): string | undefined =>
    Object.entries(env).find(
      ([key, value]) => new RegExp(`^((${prefix[kind]})_)?(${name})$`).test(key) && /^[^$]+$/.test(value),
    )?.[1];
  const port = publishedPort(container, KINDS[kind].port);
  const database = setting('DB|DATABASE');
  const names = [...new Set(hosts)].filter((host) => /^\w[\w.-]{0,62}$/.test(host));
  const given = {
    version: KINDS[kind].version.exec(image)?.[1],
    port: port === KINDS[kind].port ? undefined : port,
    hosts: names.length > 0 ? names : undefined,
    user: setting('USER|USERNAME'),
    // Redis's own image ignores variables.
    password:
      kind === 'redis' && !image.includes('bitnami')
        ? valuesOf(wordsOf(command), /^--requirepass$/).find((value) => !value.includes('$'))
        : setting('PASSWORD'),
    rootPassword: kind === 'mysql' ? setting('ROOT_PASSWORD') : undefined,
    databases: database && [database],
  };
  const isValid = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && serviceSchema.safeParse({ [key]: value }).success;
  return serviceSchema.parse(Object.fromEntries(Object.entries(given).filter(isValid)));
}

/** What a step starts with Docker, Compose or the machine's own packages. The step itself is never run. */
function startedBy(files: RepoFiles, { run, folder, env }: Step): Container[] {
  const words = wordsOf(substitute(run, env).replace(/^sudo /, ''));
  if (/^docker[ -]compose .*\b(up|run)\b/.test(words.join(' '))) {
    const named = valuesOf(words, /^(-f|--file)$/).map((name) => posix.join(folder, name));
    const paths = named.length > 0 ? named : [composeFileFor(files, folder) ?? ''];
    const all = paths.flatMap((path) => composeContainers(files, path));
    const chosen = all.filter((one) => kindOf(one) && words.includes(one.hosts[0] ?? ''));
    return chosen.length > 0 ? chosen : all;
  }
  const blank = { hosts: [], env: {}, ports: [] };
  if (/^(docker|podman) run /.test(words.join(' '))) {
    const isImage = (image: string, index: number): boolean =>
      !/^-|=/.test(image) &&
      !/^--(name|network|hostname|health-cmd|volume)$|^-v$/.test(words[index - 1] ?? '') &&
      !!kindOf({ ...blank, image });
    return [
      {
        image: words.find(isImage) ?? '',
        hosts: valuesOf(words, /^--name$/),
        env: variables.parse(valuesOf(words, /^(-e|--env)$/)),
        ports: valuesOf(words, /^(-p|--publish)$/),
        command: run,
      },
    ];
  }
  // Debian starts a server when it installs one.
  const installed = systemInstallsOf(run).filter((name) =>
    /^((redis|mysql|mariadb)-server|redis|postgresql(-\d+)?)$/.test(name),
  );
  if (installed.length > 0) return installed.map((image) => ({ ...blank, image }));
  const [started] = /^(echo|which) /.test(run) ? [] : (STARTS_BY_HAND.exec(words.join(' ')) ?? []);
  // MySQL on GitHub's machines has this password.
  return started
    ? [{ ...blank, image: started.replace('pg_ctl', 'postgres'), env: { MYSQL_ROOT_PASSWORD: 'root' } }]
    : [];
}

function fromCi(files: RepoFiles, { job, steps, tests }: CiTesting): Container[] {
  // A server that the test command starts itself would find its port taken.
  const isTestsOwn = (step: Step): boolean =>
    tests.flat().includes(step) && (!!step.isConditional || !/^(sudo|docker|podman)\b/.test(step.run));
  const starters = steps.filter((step) => !isTestsOwn(step));
  const { chosen = [], all = [] } = job?.matrix ?? {};
  // A matrix of databases starts them all, and uses one.
  const isUsed = (container: Container): boolean => {
    const kind = kindOf(container);
    const isNamedIn = (values: string[]): boolean =>
      !!kind && values.some((one) => KINDS[kind].names.test(one));
    return isNamedIn(chosen) || !isNamedIn(all);
  };
  return [...(job?.containers ?? []), ...starters.flatMap((step) => startedBy(files, step))].filter(isUsed);
}

/** A Compose file describes the whole application, so only servers that the project has a driver for count. */
function fromCompose(files: RepoFiles, folder: string, dependencies: string): [Container[], Variables] {
  const all = composeContainers(files, composeFileFor(files, folder) ?? '');
  const servers = all.filter((container) => {
    const kind = kindOf(container);
    return kind && KINDS[kind].drivers.test(dependencies.toLowerCase());
  });
  const hosts = servers.flatMap((server) => server.hosts).filter(Boolean);
  const pointsAtServer = (value: string): boolean =>
    hosts.includes(/^(?:.*\/\/)?(?:.*@)?([\w.-]+)/.exec(value)?.[1] ?? '');
  const client = all.find((one) => !kindOf(one) && Object.values(one.env).some(pointsAtServer));
  const env = Object.entries(client?.env ?? {}).filter(
    ([name, value]) =>
      pointsAtServer(value) || /^(DB|DATABASE|POSTGRES|MYSQL|REDIS|MONGO\w*)_|^PG/.test(name),
  );
  // The application reaches a server by its name, at the port inside the container.
  return [
    client ? servers.map((server) => ({ ...server, ports: [] })) : servers,
    usableVariables(Object.fromEntries(env)),
  ];
}

/** The servers that a project's tests need, and the variables that lead to them. */
export function findServices(
  files: RepoFiles,
  folder: string,
  ci: CiTesting,
  dependencies: string,
): { services: Services; env: Variables } {
  const testsInCompose =
    ci.tests.length === 0 && ci.steps.some(({ run }) => /^docker[ -]compose .*\b(run|exec)\b/.test(run));
  const [containers, given] =
    ci.job && !testsInCompose ? [fromCi(files, ci), ci.env] : fromCompose(files, folder, dependencies);
  const services: Services = {};
  let env = given;

  for (const kind of SERVICES) {
    const [first, ...others] = containers.filter((container) => kindOf(container) === kind);
    if (!first) continue;
    const service = serviceOf(kind, first);
    services[kind] = service;
    // There is one server of a kind, which also stands in for the others.
    for (const other of others.filter(({ hosts }) => hosts.length > 0)) {
      const { version, hosts = [], databases = [], port = KINDS[kind].port } = serviceOf(kind, other);
      if (version) service.version ??= version;
      service.hosts = [...new Set([...(service.hosts ?? []), ...hosts])].slice(0, 20);
      if (databases.length > 0)
        service.databases = [...new Set([...(service.databases ?? []), ...databases])].slice(0, 20);
      const moved = (value: string): string =>
        value.replace(new RegExp(`(?<=^|:|port=)${port}\\b`, 'g'), String(service.port ?? KINDS[kind].port));
      env = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, moved(value)]));
    }
  }
  return { services, env };
}
