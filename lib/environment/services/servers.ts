import type { Service, ServiceName } from '../../config/repo-schema.ts';
import type { SandboxMode } from '../../config/schema.ts';
import { shellWord } from '../../system/shell.ts';
import { hasOwnRoot } from '../sandbox/sandbox.ts';

interface Server {
  title: string;
  /** The conda-forge package that has the version, and any that go with it. */
  packages: [string, ...string[]];
  port: number;
  /** A command that runs it in the foreground, with its data in the current folder, which is empty. */
  serve(service: Service, port: number): string;
  /** A command that succeeds once it answers. */
  ready(service: Service, port: number): string;
  /** A command that makes its users and databases. */
  fill?(service: Service, port: number): string;
  variables(service: Service, port: number): Record<string, string>;
}

const sqlText = (text: string): string => `'${text.replaceAll("'", "''")}'`;

function urlOf(
  scheme: string,
  user: string,
  password: string | undefined,
  port: number,
  path: string,
): string {
  const login = user || password ? `${user}${password ? `:${encodeURIComponent(password)}` : ''}@` : '';
  return `${scheme}://${login}127.0.0.1:${port}/${path}`;
}

const postgres: Server = {
  title: 'PostgreSQL',
  // Older builds do not ask for the time zones that they read.
  packages: ['postgresql', 'tzdata'],
  port: 5432,
  serve: (_, port) =>
    `initdb -D data -U postgres -A trust -N -E UTF8 --no-locale && exec postgres -D data -p ${port} -k /tmp ` +
    '-c fsync=off -c synchronous_commit=off -c full_page_writes=off -c timezone=UTC',
  ready: (_, port) => `pg_isready -q -h 127.0.0.1 -p ${port} -U postgres -d postgres`,
  fill({ user = 'postgres', password, databases = [user] }, port) {
    // Clients that name no user take the system's.
    const roles = [...new Set([user, 'hula'])].filter((name) => name !== 'postgres');
    const statements = [
      ...roles.map((name) => `CREATE ROLE "${name}" SUPERUSER CREATEDB LOGIN;`),
      ...(password ? [`ALTER ROLE "${user}" PASSWORD ${sqlText(password)};`] : []),
      ...[...new Set(databases)].flatMap((name) =>
        name === 'postgres' ? [] : `CREATE DATABASE "${name}" OWNER "${user}";`,
      ),
    ];
    return `printf %s ${shellWord(statements.join('\n'))} | psql -Xq -v ON_ERROR_STOP=1 -h 127.0.0.1 -p ${port} -U postgres -d postgres`;
  },
  variables: ({ user = 'postgres', password, databases: [database = user] = [] }, port) => ({
    DATABASE_URL: urlOf('postgresql', user, password, port, database),
    PGHOST: '127.0.0.1',
    PGPORT: String(port),
    PGUSER: user,
    PGDATABASE: database,
    ...(password && { PGPASSWORD: password }),
  }),
};

const MYSQL_SOCKET = '--socket=/tmp/mysql.sock';

const mysql: Server = {
  title: 'MySQL',
  packages: ['mysql-server', 'mysql-client'],
  port: 3306,
  serve(_, port) {
    const mysqld =
      'mysqld --no-defaults --user=hula --datadir="$PWD/data" --innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=0 --skip-log-bin';
    return `${mysqld} --initialize-insecure && exec ${mysqld} --port=${port} ${MYSQL_SOCKET} --loose-mysqlx=0 --performance-schema=0`;
  },
  ready: () => `mysqladmin --no-defaults ${MYSQL_SOCKET} -u root ping`,
  fill({ user = 'root', password = '', rootPassword, databases = ['test'] }) {
    const ofRoot = rootPassword ?? (user === 'root' ? password : '');
    const statements = [
      "SET sql_mode = 'NO_BACKSLASH_ESCAPES';",
      ...databases.map((name) => `CREATE DATABASE IF NOT EXISTS \`${name}\`;`),
      ...(user === 'root'
        ? []
        : [`CREATE USER '${user}' IDENTIFIED BY ${sqlText(password)};`, `GRANT ALL ON *.* TO '${user}';`]),
      `ALTER USER root@localhost IDENTIFIED BY ${sqlText(ofRoot)};`,
    ];
    const client = `mysql --no-defaults --binary-mode ${MYSQL_SOCKET}`;
    // An account's first login takes TLS or a key exchange, which some drivers refuse. Later ones take neither.
    const logins = Object.entries({ [user]: password, root: ofRoot }).map(
      ([name, secret]) => `MYSQL_PWD=${shellWord(secret)} ${client} -u ${shellWord(name)} -e 'DO 0'`,
    );
    return [`printf %s ${shellWord(statements.join('\n'))} | ${client} -u root`, ...logins].join(' && ');
  },
  variables: ({ user = 'root', password, rootPassword, databases: [database = 'test'] = [] }, port) => ({
    DATABASE_URL: urlOf(
      'mysql',
      user,
      user === 'root' ? (rootPassword ?? password) : password,
      port,
      database,
    ),
  }),
};

const redis: Server = {
  title: 'Redis',
  packages: ['redis-server'],
  port: 6379,
  serve: ({ password }, port) =>
    `exec redis-server --port ${port} --save ''${password ? ` --requirepass ${shellWord(password)}` : ''}`,
  ready: (_, port) => `redis-cli -p ${port} ping 2>&1 | grep -q -e PONG -e NOAUTH`,
  variables: ({ password }, port) => ({ REDIS_URL: urlOf('redis', '', password, port, '0') }),
};

/** conda-forge has no client for it, so it has no users, and asks for no password. */
const mongodb: Server = {
  title: 'MongoDB',
  packages: ['mongodb'],
  port: 27_017,
  serve: (_, port) => `exec mongod --dbpath . --port ${port} --nounixsocket --wiredTigerCacheSizeGB 0.25`,
  ready: () => "grep -qi 'waiting for connections' ../mongodb.log",
  variables: ({ databases: [database = 'test'] = [] }, port) => ({
    MONGODB_URI: urlOf('mongodb', '', undefined, port, database),
  }),
};

export const SERVERS: Record<ServiceName, Server> = { postgres, mysql, redis, mongodb };

/** Services need a loopback of their own, or two tasks would share a port, and so a database. */
export function whyNoServices(mode: SandboxMode): string | undefined {
  return hasOwnRoot({ mode })
    ? undefined
    : `HULA starts services only in the sandboxes bubblewrap and container, and this one is ${mode}.`;
}
